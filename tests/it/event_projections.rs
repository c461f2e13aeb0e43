//! Asimov data and projections of unbinned events, and the sign of their χ², against closed forms.

use flavfit::{Analysis, Edits, Error, Keys, Record};

use crate::common::{analysis, assert_close};

/// A Gaussian peak of 400 events alone, in a range of this half-width, with all lengths multiplied by `unit`.
fn peak(half_range: f64, unit: f64) -> String {
    format!(
        "parameters:
  N: {{range: [0, 1000]}}
  mean: {{range: [-1, 1]}}
  sigma: {{range: [0.5, 2]}}
measurements:
  mass:
    events: {{simulate: {{N: 400, mean: 0.3, sigma: 1}}}}
    observables: {{M: [{}, {}]}}
    components:
      peak: {{yield: N, shape: 'gaussian(M, {unit:e} * mean, {unit:e} * sigma)'}}",
        -half_range * unit,
        half_range * unit
    )
}

fn projected(config: &str, luminosity: f64) -> Result<Record, Error> {
    let truth = [("N", "400"), ("mean", "0.3"), ("sigma", "1")];
    let asimov_at = truth.map(|(name, value)| (name.to_owned(), value.to_owned())).to_vec();
    Analysis::from_yaml(
        config,
        "peak",
        &Edits { luminosity: Some(luminosity), asimov_at, ..Edits::default() },
    )?
    .fit()
}

#[test]
fn a_projection_returns_its_truth_with_the_errors_of_the_fisher_information() {
    // In the wide range, the peak is narrower than the cells that the rule begins with.
    for (half_range, luminosity) in [(10.0, 1.0), (10.0, 1e4), (2000.0, 25.0)] {
        let record = projected(&peak(half_range, 1.0), luminosity).unwrap();
        assert_eq!(record.warnings, [""; 0]);
        let best = &record.fit.as_ref().unwrap().solutions[0];
        let events = 400.0 * luminosity;
        let expected = [
            ("N", 400.0, 400.0 / events.sqrt()),
            ("mean", 0.3, events.powf(-0.5)),
            ("sigma", 1.0, (2.0 * events).powf(-0.5)),
        ];
        for (name, truth, error) in expected {
            assert_close(best.values[name], truth, 0.02 * error);
            assert_close(best.errors[name] / error, 1.0, 2e-3);
        }
        let spectrum = &record.spectra["mass_M"];
        assert!(spectrum.goodness.is_none() && spectrum.pull.iter().all(|pull| pull.abs() < 1e-6));
    }
}

#[test]
fn a_lone_component_is_projected_whatever_its_yield() {
    // The yield cancels in the density, and how that rounds depends on its digits.
    for events in [1000.0_f64, 19_999.0, 20_021.0, 20_117.3, 31_415.9] {
        let config = peak(10.0, 1.0).replace("[0, 1000]", "[0, 1e5]");
        let asimov_at = vec![("N".to_owned(), events.to_string())];
        let analysis =
            Analysis::from_yaml(&config, "peak", &Edits { asimov_at, ..Edits::default() }).unwrap();
        let best = &analysis.fit().unwrap().fit.unwrap().solutions[0];
        assert_close(best.errors["mean"] * events.sqrt() / best.values["sigma"], 1.0, 2e-3);
    }
}

#[test]
fn a_shape_of_two_pieces_is_projected_with_its_fisher_information() {
    // A Gaussian with the widths 1 and 3 on its two sides has the information 1/3 on its peak, for each event.
    let config = "parameters: {mean: {range: [-1, 1]}}
measurements:
  mass:
    events: {simulate: {mean: 0.3}}
    observables: {M: [-10, 30]}
    components:
      peak: {yield: 300, shape: 'split_gaussian(M, mean, 1, 3)'}";
    let edits = Edits { luminosity: Some(1.0), ..Edits::default() };
    let record = Analysis::from_yaml(config, "split", &edits).unwrap().fit().unwrap();
    assert_close(record.fit.unwrap().solutions[0].errors["mean"], 0.1, 1e-4);
}

/// With no amplitude, the area alone gives no reason to resolve the oscillations. Its slope needs them.
#[test]
fn an_amplitude_of_zero_is_projected_with_its_fisher_information() {
    let config = "parameters: {A: {range: [-1, 1]}}
measurements:
  decays:
    events: {simulate: {A: 0}}
    observables: {t: [0, 30]}
    components:
      all: {yield: 2000, shape: 'exp(-t) * (1 + A * sin(18 * t))'}";
    let edits = Edits { asimov_at: vec![("A".to_owned(), "0".to_owned())], ..Edits::default() };
    let record = Analysis::from_yaml(config, "mixing", &edits).unwrap().fit().unwrap();
    let best = &record.fit.unwrap().solutions[0];
    // The information of an event is the variance of sin ωt, by the Laplace transforms of the sine and its square.
    let frequency: f64 = 18.0;
    let mean = frequency / (1.0 + frequency.powi(2));
    let mean_square = 2.0 * frequency.powi(2) / (1.0 + 4.0 * frequency.powi(2));
    let error = (2000.0 * (mean_square - mean.powi(2))).powf(-0.5);
    assert_close(best.values["A"], 0.0, 0.02 * error);
    assert_close(best.errors["A"] / error, 1.0, 2e-3);
}

#[test]
fn data_sets_of_a_projection_are_drawn_at_its_truth_and_not_at_that_of_the_simulation() {
    let edits = Edits { asimov_at: vec![("N".to_owned(), "100".to_owned())], ..Edits::default() };
    let analysis = Analysis::from_yaml(&peak(10.0, 1.0), "peak", &edits).unwrap();
    let record = analysis.ask("closure", &Keys::new().set("names", "N").set("experiments", 5)).unwrap();
    assert_close(record.closure.unwrap().names["N"].truth, 100.0, 1e-3);
}

#[test]
fn a_peak_that_no_rule_can_follow_is_refused() {
    let config = "parameters:
  N: {range: [0, 100]}
measurements:
  mass:
    events: {simulate: {N: 0}}
    observables: {M: [0, 1]}
    components:
      peak: {yield: N, shape: 'gaussian(M, 0.3, 1e-9)'}
      rest: {yield: 50, shape: '1'}";
    let error = analysis(config).project(&["N"], &[10.0], &[]).unwrap_err().to_string();
    assert!(error.contains("cannot be replaced by their expectation"), "{error}");
}

#[test]
fn an_edge_that_a_parameter_moves_is_refused_and_a_fixed_one_is_projected() {
    let search = |shape: &str| {
        analysis(&format!(
            "parameters: {{N: {{range: [0, 1000]}}, end: {{range: [0.6, 0.9]}}}}
measurements:
  mass:
    events: {{simulate: {{N: 100, end: 0.8}}}}
    observables: {{M: [0, 1]}}
    components: {{edge: {{yield: N, shape: '{shape}'}}, rest: {{yield: 100, shape: 'exp(-M / end)'}}}}"
        ))
    };
    for shape in ["if(M < end, M, 0)", "max(0, end - M)", "exp(-abs(M - end))", "argus(M, end, -2)"] {
        let limit = search(shape).scan(&["N"], &Keys::new().set("method", "asymptotic_cls"));
        for refused in [search(shape).project(&["N"], &[10.0], &[]), limit] {
            let error = refused.unwrap_err().to_string();
            assert!(error.contains("moves an edge") && error.contains(shape), "{error}");
        }
    }
    let record = search("if(M < 0.8, M^(end / 0.8), 0)").project(&["N"], &[10.0], &[]).unwrap();
    assert!(record.projections["N"].plus[0].is_some());
}

/// A change of unit by u adds 2 n ln u to −2 ln L, and so gives it either sign, or none.
#[test]
fn results_do_not_depend_on_the_sign_of_chi2() {
    let scan =
        |unit: f64| analysis(&peak(10.0, unit)).scan(&["mean"], &Keys::new().set("points", 11)).unwrap();
    let reference = scan(1.0);
    let chi2 = reference.fit.as_ref().unwrap().chi2;
    let events = reference.measurements["mass"].values[0].value;
    for wanted in [-1e4, 0.0, 1e4] {
        let record = scan(((wanted - chi2) / (2.0 * events)).exp());
        assert_eq!(record.warnings, [""; 0]);
        assert_close(record.fit.as_ref().unwrap().chi2, wanted, 1e-6);
        let [ours, theirs] = [&record, &reference].map(|record| &record.scans["mean"].intervals[1].ranges[0]);
        assert_close(ours.low, theirs.low, 1e-6);
        assert_close(ours.high, theirs.high, 1e-6);
    }
}

/// The mean event of this peak has a density a million times the uniform one.
#[test]
fn a_peak_far_narrower_than_its_range_is_fitted() {
    let folder = tempfile::tempdir().unwrap();
    let events = folder.path().join("events.csv");
    std::fs::write(&events, "M\n-1\n0\n1\n2\n").unwrap();
    let config = peak(1e7, 1.0).replace("{simulate: {N: 400, mean: 0.3, sigma: 1}}", &format!("{events:?}"));
    let record = analysis(&config).fit().unwrap();
    let best = &record.fit.as_ref().unwrap().solutions[0];
    assert_close(best.values["mean"], 0.5, 1e-6);
    assert_close(best.values["sigma"], 1.25_f64.sqrt(), 1e-6);
}
