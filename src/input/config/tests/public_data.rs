//! Real files from flavio and HEPData. `cargo test -- --ignored shared_` reads them from FLAVFIT_SHARED.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::*;
use crate::config::place::TextFile;
use crate::config::syntax::encoding::decode;
use crate::config::syntax::node::{ConfigNode, NodeKind};
use crate::config::syntax::yaml;

fn shared(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("FLAVFIT_SHARED").expect("FLAVFIT_SHARED must be set")).join(path)
}

fn tree(path: &Path) -> ConfigNode {
    yaml::parse(&TextFile::new("", "", decode("", &std::fs::read(path).unwrap()).unwrap())).unwrap()
}

/// Reads a measurement with the given keys, and gives it with its warnings.
fn measurement(keys: &Json) -> Result<(Measurement, Vec<Problem>), Vec<Problem>> {
    let config = read(&json!({"measurements": {"m": keys}}).to_string())?;
    Ok((config.measurements["m"].clone(), findings(&config)))
}

#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_every_value_of_flavio_is_read_but_the_ambiguous() {
    let path = shared("data/flavio/measurements.yml");
    let mut accepted = 0;
    let mut refused = Vec::new();
    let tree = tree(&path);
    for entry in tree.pairs().unwrap().iter().filter(|entry| entry.value.get("observables").is_none()) {
        let values: Vec<_> = match &entry.value.get("values").unwrap().kind {
            NodeKind::Map(pairs) => pairs.iter().map(|pair| &pair.value).collect(),
            NodeKind::List(items) => items.iter().filter_map(|item| item.get("value")).collect(),
            other => panic!("{other:?}"),
        };
        for text in values.into_iter().filter_map(ConfigNode::as_text) {
            match measurement(&json!({"values": {"x": text}})) {
                Ok(_) => accepted += 1,
                Err(problems) => {
                    assert_one(&problems, 1, "power of ten could belong");
                    refused.push(text);
                }
            }
        }
    }
    assert_eq!((accepted, refused), (1364, vec!["2.488±0.009e-5"; 2]));
}

#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_every_column_of_every_hepdata_table_loads() {
    let root = shared("data/hepdata");
    let matrices = ["d05-x01-y01.yaml", "Table5.yaml", "Table7.yaml", "Table9.yaml", "submission.yaml"];
    let folders =
        std::fs::read_dir(root).unwrap().flatten().filter_map(|folder| folder.path().read_dir().ok());
    let mut columns = 0;
    let mut values = 0;
    for file in
        folders.flatten().flatten().filter(|file| !matrices.iter().any(|name| file.file_name() == *name))
    {
        for column in 1..=tree(&file.path()).get("dependent_variables").unwrap().items().len() {
            let keys = json!({"hepdata": {"file": file.path(), "column": column, "formula": "row"}});
            let (measurement, _) = measurement(&keys).unwrap();
            columns += 1;
            values += measurement.values.len();
        }
    }
    assert_eq!((columns, values), (4 + 1 + 5 + 4 + 3 + 1, 40 + 8 + (90 - 12) + 4 + 3 + 50));
}

#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_hepdata_matrices_meet_their_values() {
    let root = shared("data/hepdata");
    let belle = |table: usize| root.join(format!("belle_ins1512299/d0{table}-x01-y01.yaml"));
    let keys = json!({"hepdata": ([1, 2, 3, 4].map(belle)), "formula": "row", "correlation": belle(5)});
    let (bins, warnings) = measurement(&keys).unwrap();
    let sums: Vec<_> =
        centrals(&bins).chunks(10).map(|table| format!("{:.3}", table.iter().sum::<f64>())).collect();
    assert_eq!((sums.join(" ").as_str(), warnings), ("21.607 21.436 21.282 21.415", vec![]));
    assert!((bins.total_correlation.unwrap().matrix[(0, 2)] - 0.6031224).abs() < 2e-7);

    let atlas = |table: usize| root.join(format!("atlas_ins1397637/Table{table}.yaml"));
    let with = |key: &str, matrix| {
        measurement(&json!({"hepdata": atlas(1), "formula": "PT_TOP_JET", key: matrix})).unwrap()
    };
    assert_eq!(with("correlation", json!(atlas(7))).0.total_correlation.unwrap().matrix[(0, 1)], 0.83);
    assert_eq!(matrix(&with("correlation", json!({"stat": atlas(9)})).0.errors[0])[(0, 1)], -0.38);
    let (spectrum, warnings) = with("covariance", json!({"hepdata": atlas(5), "scale": 1e-6}));
    assert_close(&spectrum.errors[0].plus[..1], &[0.51_f64.sqrt()]);
    assert_one(&warnings, 1, "replaces the errors");
}
