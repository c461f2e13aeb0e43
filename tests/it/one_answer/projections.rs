//! Asimov data, projections and scale factors of workspaces, limits and subsets.

use super::{UPPER_EDGE, assert_gives, number};
use crate::common::{assert_close, assert_ranges, folder_with, refusal, run, run_line};

#[test]
fn asimov_data_fit_exactly_wherever_a_nuisance_parameter_starts() {
    assert_gives("fit asimov_start.json --asimov-at mu=1", "fit/solutions/0/values/mu", 1.0, 1e-6);
}

#[test]
fn four_times_the_data_halve_a_limit() {
    assert_gives("project projected_limit.yaml y --factors 4 --asimov", "projections/y/plus/0", 0.5, 0.005);
}

/// The two values that are left agree, so their errors are not scaled.
#[test]
fn a_subset_has_its_own_scale_factor() {
    assert_gives("run scale_factor_of_subset.yaml", UPPER_EDGE, 0.957_107, 1e-3);
}

#[test]
fn asimov_data_on_a_plateau_do_not_depend_on_the_seed() {
    for seed in 1..4 {
        let record = run(&format!(
            "parameters: {{v: {{range: [0, 9]}}}}
measurements: {{m: {{errors: [stat, theory], rfit: [theory], values: {{v: 4.4 ± 0.1 ± 0.5}}}}}}
projection: {{}}\nscans: {{v: {{over: v}}}}\nsettings: {{seed: {seed}}}"
        ));
        assert_ranges(&record.scans["v"].intervals[0].ranges, &[[3.8, 5.0]], 1e-3);
    }
}

#[test]
fn a_scale_factor_leaves_out_no_value_for_its_spelling() {
    let message = refusal(
        "
parameters: {width: {}}
quantities: {life: 1 / width}
measurements: {a: {values: {life: 1.50 ± 0.01}}, b: {values: {life: 1.51 ± 0.01}}, c: {values: {1/width: 1.535 ± 0.01}}}
settings: {scale_factor: pdg}",
    );
    assert!(message.contains("write it as a value of `life`"), "{message}");
}

#[test]
fn a_scale_factor_hides_no_disagreement_from_a_comparison() {
    let dir = folder_with(
        "
parameters: {x: {}}
measurements: {a: {values: {x: 10 ± 1}}, b: {values: {x: 18 ± 1}}}
settings: {scale_factor: pdg}",
    );
    assert_close(number(&run_line(&dir, "compare my.yaml a b").json(), "comparison/delta_chi2"), 32.0, 1e-8);
}

#[test]
fn a_square_at_zero_has_its_projected_error() {
    let dir = folder_with(
        "parameters: {c: {}}\nquantities: {mu: c^2}\nmeasurements: {m: {values: {mu: -0.3 ± 0.5}}}",
    );
    let record = run_line(&dir, "project my.yaml mu --factors 1,4").json();
    assert_close(number(&record, "projections/mu/plus/0"), 0.5, 1e-4);
    assert_close(number(&record, "projections/mu/plus/1"), 0.25, 1e-4);
}
