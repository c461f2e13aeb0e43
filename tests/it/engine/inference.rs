//! Whole scans, with methods whose answers are known.

use flavfit_input::results::Scan;
use flavfit_input::stats::p_of_sigma;
use flavfit_input::warning::Warnings;

use super::fitted;
use crate::common::assert_close;
use flavfit_engine::inference::methods::{PValue, PValueMethod, TestPoint};
use flavfit_engine::inference::{Calculator, apply_method, scan_profile};
use flavfit_engine::runner::{Context, Runner};
use flavfit_engine::toys::ToyCounts;

/// The upper limit on μ ≥ 0, measured as −1 ± 1, by CLs at 95%.
const CLS_LIMIT: f64 = 1.412;

/// The upper limit on μ ≥ 0, measured as −1 ± 1, by the construction of Feldman and Cousins at 90%.
const FELDMAN_COUSINS_LIMIT: f64 = 0.814;

/// The scan of μ ≥ 0, measured as −1 ± 1, with these further `keys`. A `method` replaces the one that they name.
fn scan(keys: &str, method: Option<Box<dyn PValueMethod>>) -> Scan {
    let fitted = fitted(&format!(
        "parameters: {{mu: {{range: [0, 4]}}}}\n\
         measurements: {{m: {{values: {{mu: -1 ± 1}}}}}}\n\
         scans: {{s: {{over: mu, points: 9, {keys}}}}}"
    ));
    let spec = &fitted.compiled.config.scans["s"];
    let profile = scan_profile(&fitted, spec).unwrap();
    let context = Context {
        fitted: &fitted,
        runner: &Runner::default(),
        interest: &profile.interest,
        objective: &profile.objective,
        task: "scan".into(),
    };
    let mut calculator = Calculator::new(context, &spec.calibration);
    if let Some(method) = method {
        calculator.method = method;
    }
    let mut scan = profile.record(&fitted);
    apply_method(calculator, &profile, spec, &mut scan, &mut Warnings::default()).unwrap();
    scan
}

#[test]
fn a_new_method_without_toys_gets_its_intervals() {
    /// CLs for a unit Gaussian, in closed form.
    struct GaussianCls;
    impl PValueMethod for GaussianCls {
        fn p_value(&self, point: &TestPoint, _: &[ToyCounts]) -> Option<PValue> {
            let measured = point.data.values[0];
            Some(PValue::exact(p_of_sigma(point.tested[0] - measured) / p_of_sigma(-measured)))
        }
    }
    let scan = scan("levels: [0.95]", Some(Box::new(GaussianCls)));
    assert_close(scan.intervals[0].ranges[0].high, CLS_LIMIT, 1e-3);
    assert!(scan.toys.is_none() && scan.p_value_error.is_empty());
}

#[test]
fn plugin_and_cls_give_their_published_limits() {
    let cases = [
        ("method: plugin, levels: [0.9]", FELDMAN_COUSINS_LIMIT),
        ("method: cls, levels: [0.95]", CLS_LIMIT),
    ];
    for (keys, limit) in cases {
        let scan = scan(&format!("{keys}, toys: 40000"), None);
        let range = &scan.intervals[0].ranges[0];
        let error = range.high_error.unwrap();
        assert!(error < 0.03);
        assert_close(range.high, limit, 3.0 * error);
    }
}
