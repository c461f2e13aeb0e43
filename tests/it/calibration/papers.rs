//! The shipped analyses on which Wilks' theorem fails. Separate toys with global fits give the expected values.

use super::{ask, sigma_of};
use crate::common::assert_close;

#[test]
fn interference_at_belle_has_four_sigma_and_no_warning() {
    let record = ask("test belle_glw no_interference");
    let test = &record.hypotheses["no_interference"];
    assert_close(test.sigma.unwrap(), 3.966, 0.07);
    assert_close(test.delta_chi2.unwrap().sqrt(), 4.55, 0.005);
    assert!(record.warnings.is_empty(), "{:?}", record.warnings);
}

#[test]
fn belle_has_the_edges_of_toys() {
    let ratio = &ask("scan belle_glw r_B").scans[0];
    let [one_sigma, two_sigma] = [0, 1].map(|level| &ratio.intervals[level].ranges[0]);
    assert_close(one_sigma.low, 0.322, 0.005);
    assert_close(two_sigma.low, 0.242, 0.005);
    assert_close(two_sigma.high, 0.521, 0.004);
    assert_close(ratio.wilks_intervals[1].ranges[0].low, 0.219, 0.001);

    let phase = &ask("scan belle_glw phi3").scans[0];
    assert_close(phase.intervals[0].ranges[0].high, 16.5, 0.3);
    assert_close(phase.intervals[0].ranges[1].low, 85.7, 0.35);
    assert_close(phase.intervals[1].ranges[0].high, 22.2, 0.4);
}

#[test]
fn the_benchmarks_of_d_to_pipi_are_lower_than_wilks_theorem_says() {
    for (name, sigma) in [("r_pm_1", 2.42), ("r_pm_01", 3.33), ("r_00_1", 2.35), ("r_00_01", 3.32)] {
        assert_close(sigma_of(&format!("test d_to_pipi {name}")), sigma, 0.07);
    }
}

#[test]
fn the_penguin_of_d_to_pipi_has_the_edges_of_toys() {
    let intervals = &ask("scan d_to_pipi r_pm").scans[0].intervals;
    assert_close(intervals[0].ranges[0].low, 2.58, 0.08);
    assert_close(intervals[0].ranges[0].high, 17.3, 1.1);
    assert_close(intervals[1].ranges[0].low, 1.52, 0.07);
}
