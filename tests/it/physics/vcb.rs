//! |V_cb| from Belle's B⁰ → D*ℓν spectra.

use super::expect::{assert_goodness, assert_solution};
use super::{ask, fit, ranges, shipped};
use crate::common::assert_ranges;

#[test]
fn cln() {
    let record = shipped("vcb_cln");
    assert_goodness(record, "34.0415", 36);
    assert_solution(record, "Vcb 0.038224; rho2 1.1699; R1_1 1.3898; R2_1 0.9107");
    assert_ranges(ranges(record, "Vcb", 1), &[[0.036750, 0.039674]], 1e-6);
}

#[test]
fn bgl_with_unitarity() {
    let record = shipped("vcb_bgl");
    assert_goodness(record, "27.6295", 32);
    assert_solution(record, "Vcb 0.041735");
    assert_ranges(ranges(record, "Vcb", 1), &[[0.039624, 0.043776]], 1e-6);
    assert_eq!(fit(record).correlation.as_ref().unwrap().names.len(), 9);
    let predicted = ask("predict vcb_bgl h_A1(1.1) h_A1(1.3) --method wilks").predictions;
    assert_ranges(&predicted[0].intervals[0].ranges, &[[0.7351, 0.8024]], 1e-4);
    assert_ranges(&predicted[1].intervals[0].ranges, &[[0.5249, 0.6115]], 1e-4);
}
