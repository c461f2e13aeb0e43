//! Unbinned fits, against closed forms and the independent fits of `physics/event_fits.md`.

use std::fs;

use flavfit::{Analysis, Keys, Record};

use crate::common::{analysis, assert_close, assert_ranges, flavfit, refusal, run, run_wilks, shared};

const GAUSSIAN: &str = "
parameters: {N: {range: [0, 100]}, mean: {range: [-5, 5]}, sigma: {range: [0.1, 3]}}
measurements:
  m:
    events: e.csv
    observables: {x: [-50, 50]}
    components:
      peak: {yield: N, shape: 'gaussian(x, mean, sigma)'}
";

/// Runs a config beside the file `e.csv`.
fn with_events(config: &str, csv: impl AsRef<[u8]>) -> Result<Record, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.yaml"), config).unwrap();
    fs::write(folder.path().join("e.csv"), csv).unwrap();
    Analysis::load(folder.path().join("a.yaml"))
        .and_then(|analysis| analysis.run())
        .map_err(|error| error.to_string())
}

/// A peak on a flat background, with these true yields.
fn simulated(shape: &str, [signal, flat]: [f64; 2]) -> String {
    format!("
parameters: {{S: {{range: [-100, 1e5]}}, B: {{range: [0, 1e5]}}, m: {{range: [-1, 1]}}, s: {{range: [0.3, 3]}}}}
measurements:
  m:
    events: {{simulate: {{S: {signal}, B: {flat}, m: 0.2, s: 1}}}}
    observables: {{x: [-6, 6]}}
    components:
      peak: {{yield: S, shape: '{shape}'}}
      flat: {{yield: B, shape: 1}}
")
}

/// Asserts the fit's −2 ln L, and the value and the error of each expected parameter, both to 2% of that error.
#[track_caller]
fn assert_fit(record: &Record, twice_nll: f64, expected: &[(&str, f64, f64)]) {
    let fit = record.fit.as_ref().unwrap();
    assert_close(fit.chi2, twice_nll, 2e-3);
    for &(name, value, error) in expected {
        assert_close(fit.solutions[0].values[name], value, 0.02 * error);
        assert_close(fit.solutions[0].errors[name], error, 0.02 * error);
    }
}

#[test]
fn a_gaussian_gives_the_moments_of_its_events_in_any_spelling_of_the_file() {
    // Four events with mean 1 and variance 5/2, and one outside the range.
    let variance = 2.5_f64;
    let with_tabs = "\u{feff}x\ty\r\n-1\ta\r\n0\ta\r\n2\ta\r\n3\ta\r\n99\ta\r\n";
    let utf16: Vec<u8> = with_tabs.encode_utf16().flat_map(u16::to_le_bytes).collect();
    // The extended likelihood at its maximum: 2N − 2N ln N + N ln(2π variance) + N, with N = 4.
    let twice_nll = 8.0 - 8.0 * 4_f64.ln() + 4.0 * (std::f64::consts::TAU * variance).ln() + 4.0;
    for csv in [
        &b"x\n-1\n0\n2\n3\n99"[..],
        b"\xef\xbb\xbf# note\r\ny;x\r\na;-1\r\nb; 0\r\n\r\nc;\"2\"\r\nd;3e0\r\ne;99\r\n",
        &utf16,
    ] {
        let record = with_events(GAUSSIAN, csv).unwrap();
        assert_fit(
            &record,
            twice_nll,
            &[
                ("N", 4.0, 2.0),
                ("mean", 1.0, (variance / 4.0).sqrt()),
                ("sigma", variance.sqrt(), (variance / 8.0).sqrt()),
            ],
        );
        let selection = record.measurements["m"].events.as_ref().unwrap();
        assert_eq!(
            (selection.read, selection.outside, selection.fitted, selection.sha256.len()),
            (5, 1, 4, 64)
        );
    }
}

#[test]
fn cuts_and_categories_choose_the_events() {
    let config = GAUSSIAN
        .replace(
            "events: e.csv",
            "events: {file: e.csv, where: keep > 0}\n    categories: {side: [low, high]}",
        )
        .replace("x, mean, sigma", "x, mean + 10*side, sigma")
        .replace("yield: N", "yield: N/2");
    let record =
        with_events(&config, "x,side,keep\n-1,low,1\n10,high,1\n2,low,1\n13,high,1\n40,low,0\n").unwrap();
    assert_close(record.fit.unwrap().solutions[0].values["mean"], 1.0, 1e-4);
    assert_eq!(record.measurements["m"].events.as_ref().unwrap().failed_cuts, 1);
}

#[test]
fn events_and_a_published_value_share_one_likelihood() {
    let config = format!(
        "{}  other: {{values: {{mean: 3 ± 0.5}}}}",
        GAUSSIAN.replace("x, mean, sigma", "x, mean, 1").replace(", sigma: {range: [0.1, 3]}", "")
    );
    // Four events of unit width measure the mean as 1 ± 0.5, which is averaged with 3 ± 0.5.
    let best = &with_events(&config, "x\n-1\n0\n2\n3").unwrap().fit.unwrap().solutions[0];
    assert_close(best.values["mean"], 2.0, 1e-4);
    assert_close(best.errors["mean"], 8_f64.sqrt().recip(), 1e-4);
}

#[test]
fn bad_events_are_refused_by_row_or_component() {
    let shaped = |shape: &str| GAUSSIAN.replace("gaussian(x, mean, sigma)", shape);
    for (config, csv, words) in [
        (GAUSSIAN.to_owned(), "y\n1\n", "no column `x`"),
        (GAUSSIAN.to_owned(), "x\n1\nnan\n", "line 3"),
        (GAUSSIAN.to_owned(), "x,y\n1,2\n1,5,2\n", "line 3"),
        (GAUSSIAN.to_owned(), "x\n99\n", "no event"),
        (GAUSSIAN.replace("e.csv", "{file: e.csv, weight: w}"), "x,w\n1,1\n", "unweighted"),
        (GAUSSIAN.replace("e.csv", "e.root"), "", "Python package"),
        (shaped("if(x > 0, 1, 0)"), "x\n1\n-1\n", "line 3"),
        (shaped("1/x^2"), "x\n1\n2\n", "`peak`"),
        (shaped("1/abs(x - 3.3)"), "x\n1\n2\n", "`peak`"),
        (shaped("0*x"), "x\n1\n2\n", "a.yaml:8"),
    ] {
        let message = with_events(&config, csv).map(|record| record.warnings).unwrap_err();
        assert!(message.contains(words), "{message}");
    }
    assert!(refusal(&simulated("gaussian(x, m, s)", [1.0, 1.0]).replace(", s: 1}", "}")).contains("`s`"));
}

#[test]
fn closed_forms_of_areas_agree_with_quadrature() {
    for shape in [
        "gaussian(x, m, s)",
        "split_gaussian(x, m, s, 2*s)",
        "crystal_ball(x, m, s, 1.2, 3)",
        "crystal_ball(x, m, s, -1.2, 1)",
        "double_crystal_ball(x, m, s, 1.2, 3, 0.8, 2)",
        "johnson(x, m, s, 0.3, 1.4)",
        "breit_wigner(x, m, s)",
        "novosibirsk(x, m, s, 0.1)",
        "argus(x + 7, 13, -3*s) * exp(m*x)",
        "chebyshev(x, m, -0.4*s^0.1)",
        "bernstein(x, 0.1, 1 + m, s, 0.1)",
    ] {
        // The power hides the name, and so the closed form.
        let [named, hidden] = [shape.to_owned(), format!("sqrt(({shape})^2 + 1e-300)")].map(|shape| {
            run(&simulated(&shape, [400.0, 0.0]).replace("      flat: {yield: B, shape: 1}\n", ""))
                .fit
                .unwrap()
        });
        assert!((named.chi2 - hidden.chi2).abs() < 1e-3, "{shape}: {} and {}", named.chi2, hidden.chi2);
    }
}

#[test]
fn a_yield_may_be_negative_where_the_total_stays_positive() {
    let config = simulated("gaussian(x, 0, 1)", [-80.0, 3000.0]).replace("[-100,", "[-500,");
    let best = &run(&config).fit.unwrap().solutions[0];
    assert!(best.values["S"] < 0.0);
    assert_close(best.values["S"], -80.0, 3.0 * best.errors["S"]);
}

#[test]
fn a_fit_of_events_closes_and_its_toys_agree_with_wilks() {
    let analysis = analysis(&simulated("voigt(x, m, s, 0.3)", [300.0, 200.0]));
    let closure = analysis.closure(&["S", "m"], &Keys::new(), 400).unwrap().closure.unwrap();
    for summary in closure.names.values() {
        for ([found, error], expected) in
            [(summary.pull_mean, 0.0), (summary.pull_width, 1.0), (summary.coverage, 0.6827)]
        {
            assert_close(found, expected, 3.0 * error);
        }
    }
    let best = &analysis.fit().unwrap().fit.unwrap().solutions[0];
    let keys = Keys::new()
        .set("fix", serde_json::json!({"m": best.values["m"] + best.errors["m"]}))
        .set("method", "plugin")
        .set("toys", 500);
    let test = &analysis.test(None, &keys).unwrap().hypotheses[0];
    // The tested value lies one error from the best fit, where Wilks' theorem gives this p-value.
    assert_close(test.p_value.unwrap(), 0.3173, 3.0 * test.p_value_error.unwrap());
}

#[test]
fn threads_change_no_number_and_generated_events_can_be_fitted() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.yaml"), simulated("gaussian(x, m, s)", [4e4, 2e4])).unwrap();
    let fit = |flags: &[&str]| {
        flavfit(folder.path(), &[&["fit", "a.yaml", "--json", "--no-plots"], flags].concat()).json()["fit"]
            .take()
    };
    assert_eq!(fit(&["--threads", "1"]), fit(&["--threads", "3"]));
    assert_eq!(flavfit(folder.path(), &["generate", "a.yaml", "--at", "m=-0.5"]).status, 0);
    let best = &fit(&["--events", "m=scans/a/generated/m.csv"])["solutions"][0];
    assert_close(best["values"]["m"].as_f64().unwrap(), -0.5, 3.0 * best["errors"]["m"].as_f64().unwrap());
}

#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_psi_2s_has_the_reference_fit() {
    let record = run_wilks(&format!(
        "
parameters:
  N_sig: {{range: [0, 10000]}}
  N_bkg: {{range: [0, 10000]}}
  mean: {{range: [3.5, 3.9]}}
  sigma: {{range: [0.005, 0.2]}}
  alpha: {{range: [0.2, 5]}}
  slope: {{range: [-20, 20]}}
measurements:
  mass:
    events: {:?}
    observables: {{M: [3.5, 3.9]}}
    components:
      signal: {{yield: N_sig, shape: 'crystal_ball(M, mean, sigma, alpha, 3)'}}
      background: {{yield: N_bkg, shape: exp(slope * M)}}
scans: {{N_sig: {{over: N_sig}}}}",
        shared().join("data/events/cms_dimuon_psi2s.csv")
    ));
    assert_fit(
        &record,
        -68708.3328,
        &[
            ("N_sig", 1518.09, 88.8),
            ("N_bkg", 2587.92, 94.6),
            ("mean", 3.682008, 0.0014),
            ("sigma", 0.032182, 0.00157),
            ("slope", -0.8272, 0.226),
            ("alpha", 1.3688, 0.211),
        ],
    );
    assert_ranges(&record.scans[0].intervals[0].ranges, &[[1430.58, 1609.35]], 0.02 * 88.8);
}

#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_double_tags_have_the_reference_fit() {
    let record = run_wilks(&format!(
        "
constants: {{E: 1.8865}}
parameters:
  N: {{size: 4, range: [0, 2000]}}
  m: {{range: [1.85, 1.88]}}
  s: {{range: [0.0005, 0.01]}}
  xi: {{size: 2, range: [-60, 30]}}
  s0: {{range: [0.005, 1]}}
  p: {{range: [0.1, 2]}}
functions:
  b(x): normalised(gaussian(x, m, s))
  c(x): normalised(argus(x, E, xi[0]))
  band(z, k): argus(z, sqrt(2)*E, xi[1]) * gaussian(k, 0, s0*(sqrt(2)*E - z)^p)
measurements:
  tags:
    events: {:?}
    observables: {{M_sig: [1.83, E], M_tag: [1.83, E]}}
    components:
      signal: {{yield: 'N[0]', shape: b(M_sig)*b(M_tag)}}
      one: {{yield: 'N[1]', shape: b(M_sig)*c(M_tag) + b(M_tag)*c(M_sig)}}
      diagonal: {{yield: 'N[2]', shape: 'band((M_sig + M_tag)/sqrt(2), (M_sig - M_tag)/sqrt(2))'}}
      neither: {{yield: 'N[3]', shape: c(M_sig)*c(M_tag)}}
scans: {{signal: {{over: 'N[0]', range: [240, 300], points: 7}}}}",
        shared().join("data/events/double_tag_simulated.csv")
    ));
    assert_fit(
        &record,
        -28058.178,
        &[
            ("N[0]", 270.03, 18.7),
            ("N[1]", 163.94, 20.1),
            ("N[2]", 380.51, 34.8),
            ("N[3]", 298.53, 33.6),
            ("m", 1.864857, 0.000073),
            ("s", 0.0015628, 0.000061),
            ("xi[0]", -11.54, 3.7),
            ("xi[1]", -3.93, 5.6),
            ("s0", 0.0784, 0.023),
            ("p", 0.792, 0.074),
        ],
    );
    assert_ranges(&record.scans[0].intervals[0].ranges, &[[251.68, 289.05]], 0.02 * 18.7);
}
