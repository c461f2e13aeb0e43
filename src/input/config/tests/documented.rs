//! The manual and the schema, checked against the reader.

use super::*;

/// The text of a page of the manual.
fn page(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../docs/{name}.md", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// The name and the text of each code block that begins with a comment, which names its file.
fn example_files(markdown: &str) -> Vec<(&str, &str)> {
    let mut files = Vec::new();
    for block in markdown.split("```").skip(1).step_by(2) {
        if let Some((_language, code)) = block.split_once('\n')
            && let Some(name) = code.strip_prefix("# ").and_then(|comment| comment.lines().next())
        {
            files.push((name, code));
        }
    }
    files
}

#[test]
fn every_example_loads_without_a_warning() {
    let manual = page("config") + &page("measurements");
    let files = example_files(&manual);
    assert!(files.len() > 10);
    let folder = folder(&files);
    for (name, _) in files.iter().filter(|(name, _)| name.ends_with(".yaml")) {
        let config = outcome(load(&folder.path().join(name), &Edits::default(), LIBRARY)).unwrap();
        assert_eq!(config.findings, Default::default(), "{name}");
    }
}

#[test]
fn every_key_of_the_schema_is_described_and_in_the_manual() {
    let schema = schema();
    let manual =
        ["config", "measurements", "events", "likelihoods", "figures"].map(page).concat().replace("```", "");
    let code_spans = manual.split('`').skip(1).step_by(2);
    let words_in_code: Vec<&str> = code_spans.flat_map(names::words).collect();
    for record in schema["definitions"].as_object().unwrap().values().chain([&schema]) {
        for (key, property) in record["properties"].as_object().unwrap() {
            assert!(
                property["description"].as_str().is_some_and(|description| description.ends_with('.')),
                "{key}"
            );
            assert!(words_in_code.contains(&key.as_str()), "{key}");
        }
    }
}
