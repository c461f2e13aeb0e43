//! Includes, the library, edits and bundles.

use std::path::Path;

use super::*;

/// The constants of a config in their order, each as `name=value` and a space.
fn constants(config: &Config) -> String {
    config.constants.iter().map(|(name, value)| format!("{name}={} ", value.text)).collect()
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.into()).collect()
}

#[test]
fn the_including_file_replaces_and_removes() {
    let config = read_files(&[
        ("top.yaml", "include: [sub/a.yaml, b.yaml]\nremove: {constants: [gone*]}\nconstants: {p: 4, x: 5}"),
        ("sub/a.yaml", "title: A\ninclude: ../base.yaml\nconstants: {x: 1, same: 1.0}\nsettings: {seed: 7}"),
        ("b.yaml", "include: base.yaml\nconstants: {x: 2, same: 1}\nscans: {s: {over: p}}"),
        ("base.yaml", "constants: {base: 0, gone_too: 1}\nparameters: {p: {}}"),
    ])
    .unwrap();
    assert_eq!(constants(&config), "base=0 p=4 x=5 same=1.0 ");
    assert!(config.parameters.is_empty() && config.scans.contains_key("s"));
    assert_eq!((config.name.as_str(), config.title, config.settings.seed), ("top", None, 7));
}

#[test]
fn faults_of_includes_are_located() {
    let top = ("top.yaml", "include:\n  - a.yaml\n  - b/b.yaml");
    let with = |text_of_a, text_of_b| read_files(&[top, ("a.yaml", text_of_a), ("b/b.yaml", text_of_b)]);
    assert_refused(with("constants: {x: 1}", "\nconstants: {x: 2}"), 2, "a.yaml:1");
    assert_refused(with("constants: {x: 1}", "\ninclude: ../top.yaml"), 2, "cycle");
    assert_refused(with("constants: {x: 1}", "\ninclude: a.yaml"), 2, "there is no file");
    assert_refused(with("include: gwl", "{}"), 1, "did you mean `glw`");
    assert_refused(
        with("include: glw\nremove: {functions: glw_ration}", "{}"),
        2,
        "did you mean `glw_ratio`",
    );
    // The same words name different files in different folders.
    let table = "measurements: {m: {table: t.csv}}";
    let files = [top, ("a.yaml", table), ("b/b.yaml", table), ("t.csv", "name,value\nx,1 ± 1")];
    assert_refused(read_files(&files), 1, "defined differently");
}

#[test]
fn diamonds_are_read_once_and_chains_end() {
    let chain = |length: usize| {
        // Each file includes the next one twice, so without the cache the work would double at every step.
        let text_of = |link| {
            if link == length { "{}".into() } else { format!("include: [{0}.yaml, ./{0}.yaml]", link + 1) }
        };
        let files: Vec<_> = (0..=length).map(|link| (format!("{link}.yaml"), text_of(link))).collect();
        read_files(&files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>())
    };
    assert!(chain(limits::INCLUDE_DEPTH).is_ok());
    assert_refused(chain(limits::INCLUDE_DEPTH + 1), 1, "depth of includes");
}

/// The config at `target` as JSON, or its problems without their places.
fn config_or_messages(target: &Path) -> Result<Json, Vec<String>> {
    match outcome(load(target, &Edits::default(), LIBRARY)) {
        Ok(config) => Ok(json(&config)),
        Err(problems) => Err(problems.into_iter().map(|problem| problem.message).collect()),
    }
}

#[test]
fn everything_built_in_loads_by_name_and_as_a_copy() {
    assert!(read(library::starter()).unwrap().scans.contains_key("plane"));
    assert!(
        LIBRARY.entries().iter().any(|entry| entry.name == "glw" && !entry.shipped && entry.title.is_some())
    );
    for entry in LIBRARY.entries() {
        let name = if entry.shipped { entry.name } else { format!("library/{}", entry.name) };
        let original = config_or_messages(name.as_ref());
        // Some library entries refer to what another must bring, and then the copy must give the same problems.
        assert!(original.is_ok() || !entry.shipped, "{name}: {original:?}");
        let text = LIBRARY.text(&name).unwrap();
        let folder = folder(&[vec![("copy.yaml", text)], LIBRARY.companions(text)].concat());
        assert_eq!(config_or_messages(&folder.path().join("copy.yaml")), original, "{name}");
    }
    let config = read("include: [glw, ./library/glw.yaml]").unwrap();
    assert_one(&findings(&config), 1, "write `<built-in>/library/glw.yaml`");
}

#[test]
fn a_bundle_needs_no_files() {
    let folder = folder(&[
        ("in/top.yaml", "include: [glw, ../common.yaml]\nmeasurements: {m: {table: data/t.csv}}"),
        ("in/data/t.csv", "name,value\nx,1 ± 1"),
        ("common.yaml", "constants: {a: 1}"),
        ("extra/more.yaml", "constants: {b: 2}"),
    ]);
    let add = vec![folder.path().join("extra/more.yaml").to_string_lossy().into()];
    let edits = Edits { add, set: vec![("a".into(), "3".into())], ..Edits::default() };
    let from_disk = load(&folder.path().join("in/top.yaml"), &edits, LIBRARY).unwrap();
    drop(folder);
    let keys =
        ["top.yaml", "<built-in>/library/glw.yaml", "../common.yaml", "../extra/more.yaml", "data/t.csv"];
    assert_eq!(from_disk.bundle.files.keys().collect::<Vec<_>>(), keys);
    let from_bundle = load_bundle(&from_disk.bundle).unwrap();
    assert_eq!((json(&from_bundle.config), from_bundle.bundle), (json(&from_disk.config), from_disk.bundle));
    assert_eq!(
        (constants(&from_bundle.config).as_str(), from_bundle.config.name.as_str()),
        ("a=3 b=2 ", "top")
    );
}

/// A config of three measurements, with scans that each leave some out.
const THREE_MEASUREMENTS: Texts<'_> = &[(
    "three.yaml",
    "parameters: {x: {}}\nquantities: {q: x}\nmeasurements:
  belle_1: {values: {x: 1 ± 1}}\n  belle_2: {values: {x: 2 ± 1}}\n  lhcb: {values: {x: 3 ± 1}}
scans:\n  belle: {over: x, only: belle*}\n  lhcb: {over: x, only: lhcb}\n  rest: {over: x, drop: [lhcb, belle_1]}
figures: {all: {scans: '*'}}\nprojection: {scale: {a: 2, b: 3}}",
)];

#[test]
fn scans_survive_the_loss_of_a_measurement() {
    let edits = Edits { only: strings(&["belle*"]), drop: strings(&["*_2"]), ..Edits::default() };
    let config = edited(THREE_MEASUREMENTS, &edits).unwrap();
    assert_eq!(config.measurements.keys().collect::<Vec<_>>(), ["belle_1"]);
    assert_eq!(config.scans["belle"].only, Some(strings(&["belle_1"])));
    assert_eq!(config.scans["rest"].drop, ["belle_1"]);
    assert_eq!(config.figures["all"].scans, ["belle", "lhcb", "rest"]);
    assert_eq!(config.scans["lhcb"].only, Some(Vec::new()));
}

#[test]
fn edits_amend_the_config_or_say_why_not() {
    let five_for = |name: &str| vec![(name.to_owned(), "5".to_owned())];
    let edits = Edits {
        set: five_for("x"),
        scale: five_for("a"),
        luminosity: Some(4.0),
        seed: Some(9),
        ..Edits::default()
    };
    let config = edited(THREE_MEASUREMENTS, &edits).unwrap();
    assert_eq!((json(&config.parameters["x"].fixed), config.settings.seed), ("5".into(), 9));
    let expected = serde_json::json!({"at": [], "luminosity": 4.0, "luminosity_of": [], "scale": [["b", "3"], ["a", "5"]]});
    assert_eq!(json(&config.projection), expected);
    for (edits, words) in [
        (Edits { drop: strings(&["lhbc"]), ..Edits::default() }, "did you mean `lhcb`"),
        (Edits { drop: strings(&["*"]), ..Edits::default() }, "no measurement"),
        (Edits { set: five_for("X"), ..Edits::default() }, "did you mean `x`"),
        (Edits { set: five_for("q"), ..Edits::default() }, "is a quantity"),
        (Edits { luminosity: Some(f64::NAN), ..Edits::default() }, "positive"),
        (Edits { effort: Some(0), ..Edits::default() }, "at least 1"),
    ] {
        assert_refused(edited(THREE_MEASUREMENTS, &edits), 0, words);
    }
}
