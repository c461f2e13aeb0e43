//! Tails with parts that no plain toy points to, and few events that many others hide.

use super::{ask, sigma_of};
use crate::common::{assert_close, assert_warns};

/// Two counts in any of three bins are as extreme, so p is about 3 × 0.002² / 2.
#[test]
fn every_part_of_a_tail_of_rare_counts_is_summed() {
    assert_close(ask("test tail_of_rare_counts.yaml none").hypotheses[0].p_value.unwrap(), 6e-6, 6e-8);
}

/// The truth is from quadrature.
#[test]
fn weighted_toys_find_a_second_branch() {
    for seed in 1..=3 {
        let line = format!("test tail_with_second_branch.yaml --fix t=0 --method plugin --seed {seed}");
        assert_close(ask(&line).hypotheses[0].p_value.unwrap(), 9.87e-7, 1.8e-7);
    }
}

/// The truth is from a grid search of 300,000 toys. Wilks' theorem gives 3.2σ.
#[test]
fn a_bump_is_looked_for_everywhere() {
    assert_close(sigma_of("test bump.yaml --fix A=0 --sides 1"), 2.055, 0.07);
}

#[test]
fn a_control_region_does_not_hide_few_events() {
    let record = ask("scan few_events_beside_control.json mu --method asymptotic_cls --levels 95%");
    assert_warns(&record, "few");
}
