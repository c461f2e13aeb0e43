//! Every command on every kind of term. Each pair gives its closed form, or is refused for a need that the term lacks.
//!
//! All kinds measure one signal strength `mu` twice, as 0.9 and as 1.2. The Gaussian kinds have errors of 0.1. The
//! Poisson kinds count 90 and 120 events, where 100 `mu` are expected. The quantity `shifted` adds an offset to `mu`,
//! which brings in a shared error and a theory error.

use std::fs;

use serde_json::{Value, json};
use statrs::distribution::{ChiSquared, ContinuousCDF, Discrete, Normal, Poisson};
use tempfile::TempDir;

use crate::common::{Ran, assert_close, flavfit};

const MEASURED: [(&str, f64); 2] = [("first", 0.9), ("second", 1.2)];
const BEST: f64 = 1.05;
/// The events that one measurement expects at `mu` = 1, and the inverse of its Gaussian variance.
const EXPOSURE: f64 = 100.0;
/// The number of rows from which a table counts as long.
const ROWS: usize = 400;

const NO_TOYS: &str = "toys cannot be drawn";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    Values,
    /// Values whose distribution is a tabulated likelihood, which has no toys.
    Curves,
    Table,
    Events,
    Histograms,
}

/// A folder with the config of one kind.
struct Case {
    kind: Kind,
    folder: TempDir,
}

impl Case {
    fn new(kind: Kind) -> Self {
        let case = Self { kind, folder: tempfile::tempdir().unwrap() };
        let mut config = json!({
            "parameters": {"mu": {"range": [0.1, 3]}, "offset": {"range": [-1, 1]}},
            "quantities": {"shifted": "mu + offset"},
            "measurements": {"calibration": {
                "errors": ["stat", "syst", "theory"], "shared": ["syst"], "rfit": ["theory"],
                "values": {"offset": "0 ± 0.03 ± 0.04 ± 0.12"},
            }},
            "scans": {"mu": {"over": "mu", "range": [0.8, 1.3], "points": 11}},
            "hypotheses": {"low": {"fix": {"mu": 0.95}}},
            "settings": {"theory_errors": "gaussian", "method": "wilks"},
        });
        for (name, value) in MEASURED {
            config["measurements"][name] = case.measurement(name, value);
        }
        case.write("model.yaml", config.to_string());
        case
    }

    fn measurement(&self, name: &str, value: f64) -> Value {
        let count = (EXPOSURE * value).round() as usize;
        match self.kind {
            Kind::Values => json!({"values": {"mu": format!("{value} ± 0.1")}}),
            Kind::Curves => {
                let at: Vec<f64> = (-20..=20).map(|step| value + 0.1 * f64::from(step)).collect();
                let delta_chi2: Vec<i32> = (-20..=20).map(|step| step * step).collect();
                json!({"values": {"mu": {"curve": {"at": at, "delta_chi2": delta_chi2}}}})
            }
            Kind::Table => {
                // Each row lies one error above or below the mean.
                let pair = format!("{},2\n{},2\n", value + 2.0, value - 2.0);
                self.write(&format!("{name}.csv"), format!("value,error\n{}", pair.repeat(ROWS / 2)));
                json!({"table": format!("{name}.csv"), "formula": "mu"})
            }
            Kind::Events => {
                let rows: String =
                    (0..count).map(|event| format!("{}\n", (event as f64 + 0.5) / count as f64)).collect();
                self.write(&format!("{name}.csv"), format!("x\n{rows}"));
                json!({
                    "events": format!("{name}.csv"),
                    "observables": {"x": [0, 1]},
                    "components": {"flat": {"yield": "100 * mu", "shape": "1"}},
                })
            }
            Kind::Histograms => {
                let modifiers = json!([{"name": "mu", "type": "normfactor", "data": null}]);
                let workspace = json!({
                    "version": "1.0.0",
                    "channels": [{"name": name, "samples": [{"name": "signal", "data": [EXPOSURE], "modifiers": modifiers}]}],
                    "observations": [{"name": name, "data": [count]}],
                    "measurements": [{"name": "search", "config": {"poi": "mu", "parameters": []}}],
                });
                self.write(&format!("{name}.json"), workspace.to_string());
                json!({"workspace": format!("{name}.json")})
            }
        }
    }

    fn write(&self, name: &str, text: String) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn run(&self, command: &str, flags: &str) -> Ran {
        let mut arguments = vec![command, "model.yaml", "--json", "--no-plots"];
        arguments.extend(flags.split_whitespace());
        flavfit(self.folder.path(), &arguments)
    }

    /// The record of a command; or none, once it is seen that the kinds among `refused` are refused with those words.
    #[track_caller]
    fn record_unless(&self, command: &str, flags: &str, refused: &[(Kind, &str)]) -> Option<Value> {
        let ran = self.run(command, flags);
        let Some((_, words)) = refused.iter().find(|(kind, _)| *kind == self.kind) else {
            return Some(ran.json());
        };
        assert!(ran.status == 2 && ran.err.contains(words), "{command} {flags}: {}", ran.err);
        None
    }

    #[track_caller]
    fn record(&self, command: &str, flags: &str) -> Value {
        self.run(command, flags).json()
    }

    fn is_poisson(&self) -> bool {
        matches!(self.kind, Kind::Events | Kind::Histograms)
    }

    /// Δχ² at `mu` of so much `exposure`, if it was `measured` to be another value.
    fn deviance(&self, measured: f64, mu: f64, exposure: f64) -> f64 {
        if self.is_poisson() {
            2.0 * exposure * (mu - measured + measured * (measured / mu).ln())
        } else {
            exposure * (mu - measured).powi(2)
        }
    }

    fn delta_chi2(&self, mu: f64) -> f64 {
        self.deviance(BEST, mu, 2.0 * EXPOSURE)
    }

    /// What it costs to give both measurements one `mu`.
    fn tension(&self) -> f64 {
        MEASURED.iter().map(|&(_, measured)| self.deviance(measured, BEST, EXPOSURE)).sum()
    }

    /// The curvature error of `mu`.
    fn error(&self) -> f64 {
        (if self.is_poisson() { BEST } else { 1.0 } / (2.0 * EXPOSURE)).sqrt()
    }

    /// The exact p-value of `mu`, which for counts is a sum over their total.
    fn exact_p_value(&self, mu: f64) -> f64 {
        if !self.is_poisson() {
            return chi2_tail(self.delta_chi2(mu), 1);
        }
        let exposure = 2.0 * EXPOSURE;
        let is_extreme =
            |total: &u64| self.deviance(*total as f64 / exposure, mu, exposure) >= self.delta_chi2(mu) - 1e-9;
        (1..1000).filter(is_extreme).map(|total| Poisson::new(exposure * mu).unwrap().pmf(total)).sum()
    }

    /// Both ends of the first range of `intervals` lie at Δχ² = 1, once `to_mu` has made them values of `mu`.
    #[track_caller]
    fn assert_one_sigma(&self, intervals: &Value, to_mu: fn(f64) -> f64) {
        let [low, high] = ["low", "high"].map(|end| to_mu(number(&intervals[0]["ranges"][0][end])));
        assert!(low < BEST && BEST < high);
        assert_close(self.delta_chi2(low), 1.0, 2e-3);
        assert_close(self.delta_chi2(high), 1.0, 2e-3);
    }
}

#[track_caller]
fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn chi2_tail(chi2: f64, dof: usize) -> f64 {
    ChiSquared::new(dof as f64).unwrap().sf(chi2)
}

/// A share of so many `trials` is within four binomial errors of its `expected` value.
#[track_caller]
fn assert_share(share: &Value, expected: f64, trials: f64) {
    assert_close(number(share), expected, 4.0 * (expected * (1.0 - expected) / trials).sqrt());
}

fn check(case: &Case) {
    let values = &case.record("check", "")["measurements"]["second"]["values"];
    let expected = match case.kind {
        Kind::Values | Kind::Curves => 1.2,
        Kind::Table => 3.2,
        Kind::Events | Kind::Histograms => 120.0,
    };
    assert_close(number(&values[0]["value"]), expected, 1e-12);
}

fn fit(case: &Case) {
    let fit = &case.record("fit", "")["fit"];
    assert_close(number(&fit["solutions"][0]["values"]["mu"]), BEST, 1e-6);
    assert_close(number(&fit["solutions"][0]["errors"]["mu"]), case.error(), 1e-6);
    let (chi2, ndof) = match case.kind {
        // 2 Σ N − 2 Σ ln(N f), for 210 events with N = 105 and f = 1.
        Kind::Events => (420.0 * (1.0 - 105.0_f64.ln()), 0),
        Kind::Table => (case.tension() + 2.0 * ROWS as f64, 2 * ROWS - 1),
        _ => (case.tension(), 1),
    };
    assert_close(number(&fit["chi2"]), chi2, 1e-6);
    assert_eq!(fit["ndof"], ndof);

    let refused = [(Kind::Curves, NO_TOYS), (Kind::Events, "no measure of the goodness of fit")];
    if let Some(record) = case.record_unless("fit", "--toys 1000", &refused) {
        assert_share(&record["fit"]["toys"]["p_value"], chi2_tail(chi2, ndof), 1000.0);
    }
}

fn run(case: &Case) {
    let record = case.record("run", "");
    case.assert_one_sigma(&record["scans"]["mu"]["intervals"], |mu| mu);
    assert_close(number(&record["hypotheses"]["low"]["delta_chi2"]), case.delta_chi2(0.95), 1e-6);
}

fn scan(case: &Case) {
    let p_value = |record: &Value| record["scans"]["mu"]["p_value"][0].clone();
    let wilks = p_value(&case.record("scan", "mu --at 1.15"));
    assert_close(number(&wilks), chi2_tail(case.delta_chi2(1.15), 1), 1e-6);

    // Equations (57) and (59) of arXiv:1007.1727, for a background of mu = 1.
    let observed = case.delta_chi2(1.15).sqrt();
    let asimov = case.deviance(1.0, 1.15, 2.0 * EXPOSURE).sqrt();
    let cls = Normal::standard().sf(observed) / Normal::standard().cdf(asimov - observed);
    let asymptotic = p_value(&case.record("scan", "mu --at 1.15 --method asymptotic_cls --background 1"));
    assert_close(number(&asymptotic), cls, 1e-4);

    if let Some(record) =
        case.record_unless("scan", "mu --at 1.15 --method plugin --toys 1000", &[(Kind::Curves, NO_TOYS)])
    {
        assert_share(&p_value(&record), case.exact_p_value(1.15), 1000.0);
    }
}

/// The theory error acts on the offset alone, so every treatment gives `mu` the same interval.
fn theory(case: &Case) {
    let record = case.record("theory", "mu");
    let scans = record["scans"].as_object().unwrap();
    assert_eq!(scans.len(), 5);
    for scan in scans.values() {
        case.assert_one_sigma(&scan["intervals"], |mu| mu);
    }
}

fn test(case: &Case) {
    assert_close(
        number(&case.record("test", "low")["hypotheses"]["low"]["sigma"]),
        case.delta_chi2(0.95).sqrt(),
        1e-6,
    );

    let flags = "tail --fix mu=0.8 --method plugin --sampling importance --toys 1000";
    let refused = [(Kind::Curves, NO_TOYS), (Kind::Events, "cannot be drawn by importance")];
    if let Some(record) = case.record_unless("test", flags, &refused) {
        assert_close(number(&record["hypotheses"]["tail"]["p_value"]) / case.exact_p_value(0.8), 1.0, 0.3);
    }
}

fn predict(case: &Case) {
    case.assert_one_sigma(&case.record("predict", "mu^2")["predictions"]["mu^2"]["intervals"], f64::sqrt);
}

fn band(case: &Case) {
    let band = &case.record("band", "mu*t --over t --range 1:2 --points 2")["bands"]["mu_t"];
    for edge in ["low", "high"] {
        assert_close(case.delta_chi2(number(&band[edge][0][1]) / 2.0), 1.0, 2e-3);
    }
}

fn compare(case: &Case) {
    let comparison = &case.record("compare", "first second")["comparison"];
    assert_close(number(&comparison["delta_chi2"]), case.tension(), 1e-6);
    assert_eq!(comparison["dof"], 1);
    if let Some(record) =
        case.record_unless("compare", "first second --toys 1000", &[(Kind::Curves, NO_TOYS)])
    {
        assert_share(&record["comparison"]["toys"]["p_value"], chi2_tail(case.tension(), 1), 1000.0);
    }
}

fn project(case: &Case) {
    let projection = &case.record("project", "mu --factors 4")["projections"]["mu"];
    assert_close(4.0 * case.delta_chi2(BEST + number(&projection["plus"][0])), 1.0, 2e-3);
    assert_close(4.0 * case.delta_chi2(BEST - number(&projection["minus"][0])), 1.0, 2e-3);
}

fn generate(case: &Case) {
    if case.record_unless("generate", "--at mu=2.5", &[(Kind::Curves, NO_TOYS)]).is_none() {
        return;
    }
    let text = fs::read_to_string(case.folder.path().join("scans/model/generated/first.csv")).unwrap();
    let values: Vec<f64> =
        text.lines().skip(1).map(|line| line.rsplit(',').next().unwrap().parse().unwrap()).collect();
    let estimate = match case.kind {
        Kind::Events => values.len() as f64 / EXPOSURE,
        Kind::Histograms => values[0] / EXPOSURE,
        _ => values.iter().sum::<f64>() / values.len() as f64,
    };
    assert!(case.deviance(estimate, 2.5, EXPOSURE) < 16.0, "{estimate}");
}

fn closure(case: &Case) {
    let Some(record) =
        case.record_unless("closure", "mu --at mu=2 --experiments 300", &[(Kind::Curves, NO_TOYS)])
    else {
        return;
    };
    let recovery = &record["closure"]["names"]["mu"];
    assert_close(number(&recovery["truth"]), 2.0, 1e-9);
    assert_close(number(&recovery["pull_mean"][0]), 0.0, 4.0 / 300.0_f64.sqrt());
    assert_close(number(&recovery["pull_width"][0]), 1.0, 4.0 / 600.0_f64.sqrt());
    assert_share(&recovery["coverage"][0], 0.6827, 300.0);
}

fn impacts(case: &Case) {
    let impacts = &case.record("impacts", "shifted")["impacts"]["shifted"];
    assert_close(number(&impacts["error"]), case.error().hypot(0.13), 1e-6);
    assert_close(number(&impacts["nuisances"][0]["up"]).abs(), 0.04, 1e-5);
}

fn diagnose(case: &Case) {
    let record = case.record("diagnose", "mu");
    let diagnostics = &record["diagnostics"];
    assert_close(number(&diagnostics["budgets"]["mu"]["total"]), case.error(), 1e-6);
    let pulls = diagnostics["leave_one_out"].as_array().unwrap();
    let without_first = pulls.iter().find(|pull| pull["measurement"] == "first" && pull["name"].is_null());
    // Events have no χ² of their own to take away.
    let expected = match case.kind {
        Kind::Events => return assert_eq!(without_first, None),
        Kind::Table => case.tension() + ROWS as f64,
        _ => case.tension(),
    };
    assert_close(number(&without_first.unwrap()["delta_chi2"]), expected, 1e-6);
}

fn coverage(case: &Case) {
    let flags = "mu --at mu=2 --method wilks --experiments 300";
    if let Some(record) = case.record_unless("coverage", flags, &[(Kind::Curves, NO_TOYS)]) {
        assert_share(&record["coverage"][0]["coverage"][0], 0.6827, 300.0);
    }
}

type Assertions = fn(&Case);

const COMMANDS: [(&str, Assertions); 15] = [
    ("run", run),
    ("check", check),
    ("fit", fit),
    ("scan", scan),
    ("theory", theory),
    ("test", test),
    ("predict", predict),
    ("band", band),
    ("compare", compare),
    ("project", project),
    ("generate", generate),
    ("closure", closure),
    ("impacts", impacts),
    ("diagnose", diagnose),
    ("coverage", coverage),
];

#[test]
fn every_command_gives_its_closed_form_on_every_kind_of_term() {
    for kind in [Kind::Values, Kind::Curves, Kind::Table, Kind::Events, Kind::Histograms] {
        let case = Case::new(kind);
        for (command, assertions) in COMMANDS {
            // The output is shown only on a failure, and then its last line names the pair.
            println!("{command} of {kind:?}");
            assertions(&case);
        }
    }
}

#[test]
fn no_command_that_reads_a_config_is_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let help = flavfit(folder.path(), &["--help"]).out;
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands =
        listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let reads_config = |command: &&str| flavfit(folder.path(), &[command, "--help"]).out.contains("<CONFIG>");
    assert_eq!(commands.filter(reads_config).collect::<Vec<_>>(), COMMANDS.map(|(command, _)| command));
}

/// Toys and the χ² distribution know nothing of a fixed bias, so their p-values would be wrong.
#[test]
fn whatever_ignores_the_biases_is_refused_under_a_treatment_that_has_them() {
    let case = Case::new(Kind::Values);
    let requests = [
        ("fit", "--toys 100"),
        ("scan", "shifted --method plugin"),
        ("scan", "shifted --method asymptotic_cls"),
        ("test", "low --method berger_boos"),
        ("compare", "first"),
        ("closure", "shifted"),
        ("coverage", "shifted --at mu=1 --method wilks"),
    ];
    for treatment in ["nuisance", "adaptive", "external"] {
        for (command, flags) in requests {
            let flags = format!("{flags} --theory-errors {treatment}");
            case.record_unless(command, &flags, &[(Kind::Values, &format!("`theory_errors: {treatment}`"))]);
        }
    }
    // These two sets have no theory error between them.
    let comparison = case.record("compare", "first second --theory-errors external");
    assert_close(number(&comparison["comparison"]["delta_chi2"]), case.tension(), 1e-6);
}
