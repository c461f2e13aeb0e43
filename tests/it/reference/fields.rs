//! The names and the words that stored results hold, also those that no stored result happens to use.

use flavfit::record::{InputKind, PointStatus, VariableKind};
use flavfit::{Method, Record, ToyFits};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::common::assert_contains;

/// The file gives every field a value other than its default, so one that is no longer read is missed too.
#[test]
fn every_field_is_read_and_written_under_its_name() {
    let text = include_str!("../../cases/record_with_every_field.json");
    let record: Record = serde_json::from_str(text).unwrap();
    let written = serde_json::from_str(&record.to_json()).unwrap();
    assert_contains(&written, &serde_json::from_str(text).unwrap(), "record");
}

#[test]
fn the_fields_of_plateaus_bounds_and_biases_are_read_and_written_under_their_names() {
    let split =
        json!({"statistical": 0.5, "theory": 0.5, "theory_sides": [0.25, 0.75], "total": [0.75, 1.25]});
    let range = json!({"low": 0.5, "high": 1.5, "plateaus": [[0.75, 1.25]]});
    let stored = json!({
        "format": 1,
        "fit": {"solutions": [{"flat_quantities": ["a"], "intervals": {"a": range}, "split_errors": {"a": split}}]},
        "scans": {"a": {"has_own_fit": true, "lower_bound": 0.5, "upper_bound": 1.5}},
        "predictions": {"a": {"theory_errors": "external"}},
        "projections": {"a": {"plateau": [0.5, 1.5]}},
        "closure": {"names": {"a": {"has_plateau": true, "pulls_from_profile": true}}},
    });
    let record: Record = serde_json::from_value(stored.clone()).unwrap();
    assert_contains(&serde_json::from_str(&record.to_json()).unwrap(), &stored, "record");
}

#[track_caller]
fn assert_spelled<T: Serialize + DeserializeOwned + PartialEq>(variants: &[T], words: &str) {
    assert_eq!(variants.len(), words.split(' ').count());
    for (variant, word) in variants.iter().zip(words.split(' ')) {
        assert_eq!(serde_json::to_value(variant).unwrap(), word);
        assert!(serde_json::from_value::<T>(Value::from(word)).unwrap() == *variant, "{word}");
    }
}

#[test]
fn every_enumerated_value_keeps_its_spelling() {
    use InputKind::{Count, Curve, UpperLimit};
    use Method::{BergerBoos, Cls, Plugin, Wilks};
    use VariableKind::{Fixed, Free, Quantity, Unused};
    assert_spelled(&[Wilks, Plugin, BergerBoos, Cls], "wilks plugin berger_boos cls");
    assert_spelled(&[ToyFits::Global, ToyFits::Local], "global local");
    assert_spelled(&[Free, Fixed, Unused, Quantity], "free fixed unused quantity");
    assert_spelled(&[InputKind::Value, UpperLimit, Count, Curve], "value upper_limit count curve");
    assert_spelled(
        &[PointStatus::Ok, PointStatus::Unreachable, PointStatus::Failed],
        "ok unreachable failed",
    );
}
