//! The files, figures and tables that real fits give, and the commands that work on stored results.

use std::fs;
use std::path::{Path, PathBuf};

use flavfit::{Keys, OutputOptions, Record};

use crate::common::{analysis, assert_close, flavfit, refusal, run, run_wilks};

const PLANE: &str = r"
title: Two values
parameters:
  x: {range: [-5, 5], label: '\xi'}
  y: {range: [-5, 5], unit: GeV}
measurements:
  first: {source: A paper, values: {x: 1 ± 0.5, y: 2 ± 0.25}}
  second: {values: {x + y: 2.5 ± 1}}
scans:
  x: {over: x, points: 21}
  plane: {over: [x, y], points: 21}
";

/// A folder that holds these configs, each run once.
fn folder_with(configs: &[(&str, &str)], flags: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, yaml) in configs {
        fs::write(folder.path().join(name), yaml).unwrap();
        let ran = flavfit(folder.path(), &[&["run", name], flags].concat());
        assert_eq!(ran.status, 0, "{}", ran.err);
    }
    folder
}

/// Every file beneath `dir`, but for the lock files.
fn files(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path());
    let entries = entries.filter(|path| !path.ends_with(".lock"));
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The pieces of text in an SVG.
fn words(svg: &str) -> Vec<String> {
    let texts = svg.lines().filter_map(|line| line.strip_suffix("</text>")?.split_once('>'));
    texts.map(|(_, text)| text.replace('\u{200a}', "").replace("&lt;", "<")).collect()
}

#[track_caller]
fn assert_shows(record: &Record, picture: &str, expected: &[&str]) {
    let pictures = record.pictures(&OutputOptions::default());
    let found = words(pictures.iter().find(|found| found.name == picture).unwrap().svg());
    assert!(expected.iter().all(|text| found.iter().any(|word| word == text)), "{found:?}");
}

#[test]
fn a_stored_result_is_drawn_again_exactly() {
    let folder = folder_with(&[("two.yaml", PLANE)], &["--diagnose"]);
    assert_eq!(flavfit(folder.path(), &["plot", "scans/two", "--name", "again"]).status, 0);
    let read = |name: &str| fs::read(folder.path().join("plots").join(name)).unwrap();
    let diagnostics =
        ["pulls", "chi2", "correlations", "leave_one_out", "budget_x_by_measurement", "indirect_x"];
    for name in ["x", "plane", "x_profiled"].into_iter().chain(diagnostics) {
        for (extension, start) in [("svg", &b"<svg"[..]), ("png", b"\x89PNG"), ("pdf", b"%PDF")] {
            let first = read(&format!("two/{name}.{extension}"));
            let again = read(&format!("again/{name}.{extension}"));
            // A PDF lists its resources in no fixed order.
            let is_same = if extension == "pdf" { first.len() == again.len() } else { first == again };
            assert!(first.starts_with(start) && is_same, "{name}.{extension}");
        }
    }
}

#[test]
fn stored_results_are_overlaid_under_their_labels() {
    let later = PLANE.replace("± 0.5", "± 0.1");
    let folder = folder_with(&[("now.yaml", PLANE), ("later.yaml", &later)], &["--no-plots"]);
    let both =
        ["plot", "scans/now", "scans/later", "--label", "Today", "--label", "Upgrade", "--formats", "svg"];
    for (flag, picture) in [("--log", "x_overlay"), ("--zoom", "x_y_overlay"), ("--intervals", "x_intervals")]
    {
        assert_eq!(flavfit(folder.path(), &[&both[..], &[flag]].concat()).status, 0);
        let found = words(
            &fs::read_to_string(folder.path().join(format!("plots/comparison/{picture}.svg"))).unwrap(),
        );
        assert!(["Today", "Upgrade", "ξ"].iter().all(|text| found.contains(&text.to_string())), "{found:?}");
        assert_eq!(found.contains(&"10^{−2}".into()), flag == "--log");
    }
}

#[test]
fn plot_writes_nothing_from_results_that_it_cannot_use() {
    let other = PLANE.replace("over: x,", "over: y,").replace("  plane:", "  # plane:");
    let folder = folder_with(&[("two.yaml", PLANE), ("other.yaml", &other)], &["--no-plots"]);
    let sound = fs::read_to_string(folder.path().join("scans/two/result.json")).unwrap();
    fs::write(folder.path().join("cut.json"), &sound[..sound.find("\"scans\"").unwrap()]).unwrap();
    fs::write(folder.path().join("newer.json"), sound.replacen("\"format\": 1", "\"format\": 2", 1)).unwrap();
    for (second, cause) in
        [("cut.json", "cut short"), ("newer.json", "newer format"), ("scans/other", "different quantities")]
    {
        let ran = flavfit(folder.path(), &["plot", "scans/two", second]);
        assert!(ran.status == 2 && ran.err.contains(cause), "{}", ran.err);
        assert!(!folder.path().join("plots").exists());
    }
}

#[test]
fn odd_text_in_a_config_stays_text_and_stays_in_the_folder() {
    let odd = "'=../../<script>&%_'";
    let config = format!(
        "
title: {odd}
settings: {{experiment: {odd}}}
parameters:
  x: {{range: [-5, 5], label: {odd}, unit: {odd}}}
measurements:
  {odd}:
    source: {odd}
    errors: [{odd}]
    values: [{{name: {odd}, formula: x, value: 1 ± 0.5}}, {{name: other, formula: x, value: 2 ± 0.5}}]
scans:
  {odd}: {{over: x, points: 11, label: {odd}}}
figures:
  {odd}: {{scans: [{odd}]}}
hypotheses:
  {odd}: {{fix: {{x: 0}}, method: plugin, toys: 100}}
"
    );
    let folder = folder_with(&[("odd.yaml", &config)], &["--diagnose", "--formats", "svg", "--out", "a/b"]);
    assert_eq!(flavfit(folder.path(), &["export", "a/b/scans/odd", "--out", "a/b"]).status, 0);
    let written = files(folder.path()).into_iter().filter(|path| *path != folder.path().join("odd.yaml"));
    for path in written {
        assert!(
            ["scans", "plots"]
                .iter()
                .any(|kind| path.starts_with(folder.path().join("a/b").join(kind).join("odd")))
        );
        let text = fs::read_to_string(&path).unwrap();
        let is_inert = match path.extension().unwrap().to_str().unwrap() {
            "svg" | "html" => text.contains("&lt;script&gt;&amp;%_") && !text.contains("<script"),
            "md" => text.contains(r"&lt;script&gt;&amp;%\_") && !text.contains("<script"),
            "tex" => text.contains(r"$<$script$>$\&\%\_") && !text.contains("&%"),
            "csv" => text.split([',', '\n']).all(|cell| !cell.starts_with('=')),
            _ => true,
        };
        assert!(is_inert, "{}", path.display());
    }
}

#[test]
fn the_report_puts_warnings_first_and_needs_no_other_file() {
    let html = run(&PLANE.replace("y: {range: [-5, 5]", "y: {range: [2.2, 5]")).to_html();
    let parts =
        ["at a bound", "<h3>Intervals", "<svg", "<h3>Best fit", "<h3>Pulls", "A paper", "x + y: 2.5 ± 1"];
    assert!(parts.map(|part| html.find(part).unwrap_or_else(|| panic!("no {part}"))).is_sorted());
    assert_eq!(html.matches("href=\"").count(), html.matches("href=\"#").count());
    assert!(["src=", "url(", "@import", "<script", "<link"].iter().all(|mark| !html.contains(mark)));
}

#[test]
fn a_curve_states_its_result_as_a_value_a_range_or_a_limit() {
    let record = run_wilks(
        "
parameters:
  mu: {range: [0, 9]}
measurements:
  m: {values: {mu: 1.5 ± 1}}
scans:
  value: {over: mu, points: 11}
  range: {over: mu, points: 11, levels: [80%]}
  limit: {over: mu, points: 11, levels: [95%]}
",
    );
    assert_shows(&record, "value", &["μ = 1.5 ± 1.0", "68.3%", "95.4%", "1 − CL"]);
    // 1.5 ± 1.2816, and 1.5 + 1.960.
    assert_shows(&record, "range", &["μ ∈ [0.22, 2.78] at 80% CL"]);
    assert_shows(&record, "limit", &["μ < 3.46 at 95% CL"]);
}

#[test]
fn a_best_fit_past_the_seam_is_shown_within_the_period() {
    let config = |value: &str| {
        let angle = "parameters: {d: {range: [0, 360], unit: deg, periodic: true}}\nscans: {d: {over: d}}";
        run(&format!("{angle}\nmeasurements: {{m: {{values: {{{value}}}}}}}"))
    };
    let one = config("d: 5 ± 20");
    assert_shows(&one, "d", &["d = (5 ± 20)°"]);
    assert!(one.to_markdown().contains(r"\[345.0, 385.0\] | 5 ± 20 |"), "{}", one.to_markdown());
    // cos 10° is 0.9848, and the two solutions share one range.
    let two = config("cos(d): 0.984808 ± 0.05").to_markdown();
    assert!(two.contains("| 350.0, 10.0 |"), "{two}");
}

#[test]
fn a_ratio_in_which_the_parameters_cancel_is_not_called_undetermined() {
    let names = ["(exp(x) + exp(x) / 4) / exp(x)"];
    let table = analysis(PLANE).predict(&names, &Keys::new()).unwrap().to_markdown();
    assert!(table.contains("| 1.25 |") && !table.contains("undetermined"), "{table}");
}

#[test]
fn the_unitarity_triangle_names_every_band_and_angle() {
    let record = flavfit::Analysis::load("ckm").unwrap().run().unwrap();
    let pictures = record.pictures(&OutputOptions::default());
    let found = words(pictures[0].svg());
    let count = |text: &str| found.iter().filter(|word| *word == text).count();
    assert_eq!(["α", "β", "γ", "sin 2β", "Δm_d", "|V_{ub}|"].map(count), [2, 1, 2, 1, 1, 1], "{found:?}");
    assert!(pictures.iter().all(|picture| !picture.name.starts_with("band")));

    let uneven =
        format!("{PLANE}figures:\n  f: {{scans: [plane], outline: [[0, 0], [1, 0], [x, y]], angles: [a]}}");
    assert!(refusal(&uneven).contains("one label for each corner"));
}

#[test]
fn a_large_plane_is_exported_in_parts_that_hepdata_takes() {
    let folder = tempfile::tempdir().unwrap();
    let record = analysis(PLANE).scan(&["plane"], &Keys::new().set("points", 280)).unwrap();
    let paths = record.export_hepdata(folder.path()).unwrap();
    let parts =
        paths.iter().filter(|path| path.file_name().unwrap().to_string_lossy().starts_with("scan_plane"));
    let parts: Vec<_> = parts.map(|path| fs::read_to_string(path).unwrap()).collect();
    assert!(parts.len() > 1 && parts.iter().all(|part| part.len() < 10 << 20));
    assert_eq!(parts.iter().map(|part| part.matches("{value: ").count()).sum::<usize>(), 4 * 280 * 280);
}

#[test]
fn editors_and_shells_get_a_schema_and_completions() {
    let schema = flavfit(Path::new("."), &["schema"]).json();
    assert_eq!(schema["definitions"]["scan"]["properties"]["method"]["enum"][2], "plugin");
    assert_eq!(schema["additionalProperties"], false);
    for shell in ["bash", "zsh", "fish"] {
        let script = flavfit(Path::new("."), &["completions", shell]).out;
        assert!(script.contains("diagnose") && script.contains("luminosity"), "{shell}");
    }
}

#[test]
fn a_check_shows_the_correlations_as_understood() {
    let record = analysis(
        "
parameters: {x: {}, y: {}}
measurements:
  m:
    errors: [stat, syst]
    values: {x: 1 (+3 -3) (± 4), y: 2.0 ± 3 ± 4}
    correlation: {stat: -0.5, syst: 0.25}
",
    )
    .check()
    .unwrap();
    // (−0.5 · 9 + 0.25 · 16) / 25
    assert_close(record.measurements["m"].correlations[0].total, -0.02, 1e-12);
    let tables = record.to_markdown();
    assert!(tables.contains("| x | y | −0.020 | stat −0.500, syst 0.250 |"), "{tables}");

    let values: Vec<_> = (1..=12).map(|n| format!("{n}*x: {n} ± 1")).collect();
    let large = format!(
        "parameters: {{x: {{}}}}\nmeasurements: {{m: {{values: {{{}}}, correlation: 0.1}}}}",
        values.join(", ")
    );
    assert!(analysis(&large).check().unwrap().to_markdown().contains("the strongest 45 of 66 pairs"));
}

#[test]
fn errors_are_written_only_for_the_interval_of_one_sigma() {
    let config = |levels: &str| {
        let model = "parameters: {x: {range: [-9, 9]}}\nmeasurements: {m: {values: {x: 1 ± 1}}}";
        run(&format!(
            "{model}\nscans: {{x: {{over: x, levels: {levels}}}}}\nfigures: {{bars: {{scans: [x], intervals: true}}}}"
        ))
    };
    let wide = config("[90%]");
    assert!(wide.to_markdown().contains(r"2.64\] | 1.00 |"), "{}", wide.to_markdown());
    assert!(wide.pictures(&OutputOptions::default()).iter().all(|picture| !picture.svg().contains('±')));
    let both = config("[50%, 1sigma]");
    assert!(both.to_markdown().contains(r"2.00\] | 1.0 ± 1.0 |"), "{}", both.to_markdown());
    assert_shows(&both, "bars", &["1.0 ± 1.0"]);
}

#[test]
fn figures_close_in_on_a_small_result_and_keep_their_marks_in_view() {
    let record = run("
parameters:
  x: {range: [0, 1000]}
  d: {range: [0, 360], unit: deg, periodic: true}
measurements:
  m: {values: {x: 505 ± 2, d: 40 ± 2}}
scans:
  x: {over: x}
  given: {over: x, range: [0, 1000]}
  plane: {over: [x, d]}
figures:
  line: {scans: [x], marks: {SM: 480, None: sqrt(-x)}}
  point: {scans: [plane], marks: {SM: [x + 10, d + 5*deg]}}
");
    assert_shows(&record, "x", &["500", "510"]);
    assert_shows(&record, "given", &["0", "1000"]);
    assert_shows(&record, "line", &["480", "SM"]);
    assert_shows(&record, "point", &["515", "SM"]);
    assert_close(record.figures["point"].marks["SM"][1], 45.0, 1e-6);
    assert!(record.warnings.iter().any(|warning| warning.contains("no mark `None`")));
}

#[test]
fn a_command_draws_only_what_it_was_asked_for() {
    let config = format!("{PLANE}figures: {{paper: {{scans: [plane]}}}}");
    let folder = folder_with(&[("two.yaml", &config)], &["--no-plots"]);
    for (arguments, expected) in [
        (["plot", "scans/two", "--scan", "paper"], &["paper.svg"][..]),
        (["scan", "two.yaml", "x", "--quiet"], &["scan_x.svg", "scan_x_profiled.svg"]),
    ] {
        let flags = ["--formats", "svg", "--out", arguments[0]];
        assert_eq!(flavfit(folder.path(), &[arguments, flags].concat()).status, 0);
        let mut drawn = files(&folder.path().join(arguments[0]).join("plots"));
        drawn.sort();
        assert_eq!(drawn.iter().map(|path| path.file_name().unwrap()).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_plain_average_has_no_rows_of_indirect_predictions() {
    let average = "parameters: {x: {}}\nmeasurements: {a: {values: {x: 1 ± 1}}, b: {values: {x: 2 ± 1}}}";
    let folder = folder_with(&[("mean.yaml", average)], &["--no-plots"]);
    let out = flavfit(folder.path(), &["diagnose", "mean.yaml", "--no-plots"]).out;
    assert!(out.contains("do not determine x.") && !out.contains("undetermined"), "{out}");
}
