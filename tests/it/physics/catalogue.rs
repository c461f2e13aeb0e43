//! All that the binary carries, and the commands that hand it out.

use std::path::Path;

use serde_json::Value;

use super::expect::assert_goodness;
use super::{ask, ask_with, fit};
use crate::common::{assert_close, flavfit};

/// The entries of `configs` or `library`, as `list` gives them.
fn entries(kind: &str) -> Vec<Value> {
    let list = flavfit(Path::new("."), &["list", "--json"]).json();
    list[kind].as_array().unwrap().clone()
}

fn name(entry: &Value) -> &str {
    entry["name"].as_str().unwrap()
}

/// Words of each warning that a shipped config must give. Its comments explain them.
fn expected_warnings(config: &str) -> &'static [&'static str] {
    match config {
        "d_isospin_fit" => &["`delta_Krho`"],
        "d_to_eta" | "d_to_eta_sums" => &["`KSpipi_eta`", "`KSpi0pi0_eta`"],
        "d_to_eta_qc" => &["`M_plus_KSpi0pi0_eta`"],
        "d_to_pipi" | "d_to_pipi_future" => &["`no_penguin_2_dof`"],
        "lhcb_gamma_2021" => &["`Dsth_hh`", "`kappa_DKpipi`"],
        "vcb_bgl" => &["unitarity"],
        _ => &[],
    }
}

#[test]
fn every_shipped_config_runs_with_no_needless_warning() {
    let configs = entries("configs");
    assert!(configs.len() > 30);
    let mut faults = Vec::new();
    for config in configs.iter().map(name) {
        let record = &ask(&format!("run {config}"));
        let expected = expected_warnings(config);
        let is_given = |words: &&str| record.warnings.iter().any(|warning| warning.contains(words));
        if record.warnings.len() != expected.len() || !expected.iter().all(is_given) {
            faults.push((config, record.warnings.clone()));
        }
        assert!(record.title.is_some() && fit(record).solutions.iter().all(|solution| solution.converged));
        assert!(record.measurements.values().all(|measurement| measurement.source.is_some()), "{config}");
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// What a library entry leaves to the config that includes it.
fn partners(entry: &str) -> &'static str {
    match entry {
        "b2dh" => "gamma_model",
        "b_to_dstar" | "belle_dstar" => "vcb_cln",
        "ckm_triangle" => "ckm_2026",
        "d_vp_2000" => "topo_vp",
        "d_suppressed_2000" | "d_suppressed_2026" => "topo_suppressed, particles_2026",
        _ if entry.starts_with("d_pp") => "topo_pp",
        "factorisation" | "isospin" | "topo_pp" | "topo_suppressed" | "topo_vp" => "particles_2026",
        _ => "",
    }
}

#[test]
fn every_library_entry_loads_and_names_its_sources() {
    let library = entries("library");
    assert!(library.len() > 50);
    for entry in &library {
        let record =
            ask_with(&format!("include: [{}, {}]", name(entry), partners(name(entry))), "check own.yaml");
        assert!(entry["title"].is_string(), "{entry}");
        assert!(record.measurements.values().all(|measurement| measurement.source.is_some()), "{entry}");
        for (measurement, source) in entry["sources"].as_object().unwrap() {
            assert_eq!(record.measurements[measurement].source.as_deref(), source.as_str());
        }
    }
}

#[test]
fn nothing_shipped_has_a_start_value() {
    for (kind, folder) in [("configs", ""), ("library", "library/")] {
        for entry in entries(kind) {
            let text = flavfit(Path::new("."), &["list", &format!("{folder}{}", name(&entry))]).out;
            assert!(text.contains("title:") && !text.contains("start:"), "{entry}");
        }
    }
}

#[test]
fn the_list_shows_configs_entries_and_sources() {
    let short = flavfit(Path::new("."), &["list"]).out;
    let (library, shipped) = short.split_once("Shipped configs").unwrap();
    assert!(
        library.contains("belle_ads") && shipped.contains("lhcb_gamma_2021") && !short.contains("includes ")
    );
    let out = flavfit(Path::new("."), &["list", "--sources"]).out;
    for words in ["lhcb_gamma_2021", "includes ckm_2026", "belle_ads: Belle, PRL 106 (2011) 231803"] {
        assert!(out.contains(words), "{words}");
    }
    let unknown = flavfit(Path::new("."), &["list", "bele_ads"]);
    assert!(unknown.status == 2 && unknown.err.contains("`belle_ads`"), "{}", unknown.err);
}

#[test]
fn the_starter_runs_and_is_never_overwritten() {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(flavfit(dir.path(), &["init"]).status, 0);
    let record = flavfit(dir.path(), &["run", "analysis.yaml", "--json", "--no-plots"]).json();
    assert_eq!(record["warnings"], serde_json::json!([]));
    // |1 + z|² = 1.42 and Im z = 0.21
    let r = f64::hypot(f64::sqrt(1.42 - 0.21 * 0.21) - 1.0, 0.21);
    assert_close(record["fit"]["solutions"][0]["values"]["r"].as_f64().unwrap(), r, 1e-6);

    std::fs::write(dir.path().join("mine.yaml"), "title: Mine").unwrap();
    assert_eq!(flavfit(dir.path(), &["init", "mine.yaml"]).status, 2);
    assert_eq!(std::fs::read_to_string(dir.path().join("mine.yaml")).unwrap(), "title: Mine");
}

#[test]
fn a_copy_of_any_shipped_config_reads_as_the_original() {
    let with_a_table = "besiii_eta";
    for config in entries("configs").iter().map(name).chain([with_a_table]) {
        let dir = tempfile::tempdir().unwrap();
        assert_eq!(flavfit(dir.path(), &["init", config, "copies/mine.yaml"]).status, 0);
        let copy = flavfit(dir.path(), &["check", "copies/mine.yaml", "--json"]).json();
        let original = flavfit(dir.path(), &["check", config, "--json"]).json();
        assert_eq!(copy["measurements"], original["measurements"]);
        let [ours, theirs] = [&copy, &original].map(|record| record["warnings"].as_array().unwrap().len());
        assert_eq!(ours, theirs, "{}", copy["warnings"]);
    }
}

#[test]
fn a_copy_follows_edits_to_the_files_it_includes() {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(flavfit(dir.path(), &["init", "belle_glw"]).status, 0);
    let base = dir.path().join("belle_glw.yaml");
    std::fs::write(&base, std::fs::read_to_string(&base).unwrap().replace("1.164 ±", "1.25 ±")).unwrap();
    assert!(flavfit(dir.path(), &["init", "belle_glw_asymmetries"]).err.contains("Kept your"));
    let record = flavfit(dir.path(), &["run", "belle_glw_asymmetries.yaml", "--json", "--no-plots"]).json();
    assert_close(record["fit"]["solutions"][0]["values"]["R_plus"].as_f64().unwrap(), 1.25, 1e-6);
}

#[test]
fn init_tells_a_library_entry_from_a_file() {
    let dir = tempfile::tempdir().unwrap();
    let onto_its_include = flavfit(dir.path(), &["init", "belle_glw_toys", "belle_glw.yaml"]);
    let unknown = flavfit(dir.path(), &["init", "bele_glw"]);
    assert_eq!([onto_its_include.status, unknown.status], [2, 2]);
    assert_eq!(dir.path().read_dir().unwrap().count(), 0);

    assert_eq!(flavfit(dir.path(), &["init", "library/belle_glw"]).status, 0);
    assert!(
        std::fs::read_to_string(dir.path().join("belle_glw.yaml")).unwrap().contains("include: [gamma_glw]")
    );
}

#[test]
fn a_config_with_no_measurements_evaluates_its_quantities() {
    let record = ask("predict d_rescattering");
    assert_goodness(&record, "0.000000", 0);
    assert_eq!(record.predictions.len(), 7);
    assert!(record.predictions.values().all(|prediction| prediction.intervals.is_empty()));
    assert_close(record.predictions["E"].value.unwrap(), 1.432, 0.001);
    let dir = tempfile::tempdir().unwrap();
    assert!(flavfit(dir.path(), &["run", "d_rescattering"]).out.contains("1.432"));
}
