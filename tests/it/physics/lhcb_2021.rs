//! After LHCb's 2021 combination (arXiv:2110.02350): 151 values and 52 parameters.
//!
//! The independent calculation is of the transcription before its four corrections, which is reference material.

use flavfit::Record;
use flavfit::record::VariableKind;

use super::expect::{assert_goodness, assert_printed, assert_solution};
use super::{SEEDS, ask, ask_with, fit, ranges, shipped};
use crate::common::{assert_close, assert_ranges, assert_warns, shared};

const BEST: &str = "gamma 65.248; r_DK 0.09816; delta_DK 127.48; r_Kpi 0.05869; delta_Kpi 190.22";

/// A command on the uncorrected config by Wilks' theorem, with `more` added to the config.
fn uncorrected(command: &str, more: &str) -> Record {
    let text = std::fs::read_to_string(shared().join("examples/lhcb_gamma_2021.yaml")).unwrap();
    ask_with(&format!("{text}\n{more}"), &format!("{command} own.yaml --method wilks"))
}

/// The expected numbers come from flavfit itself, since no independent calculation has the four corrections.
#[test]
fn the_combination_gives_its_interval_and_its_warnings() {
    let record = shipped("lhcb_gamma_2021");
    assert_goodness(record, "82.912", 99);
    assert_solution(record, "gamma 64.7; y 0.00632; kappa_KSKpi 0.82; delta_K3pi 153; delta_Kpipi0 195");
    assert_eq!((record.measurements.len(), fit(record).pulls.len()), (31, 151));
    assert_eq!(record.variables.values().filter(|variable| variable.kind == VariableKind::Free).count(), 52);
    assert_ranges(ranges(record, "gamma", 1), &[[60.75, 68.26]], 0.006);
    assert_warns(record, "`Dsth_hh`");
}

#[test]
fn every_seed_finds_the_global_minimum() {
    for seed in SEEDS {
        assert_goodness(&ask(&format!("fit lhcb_gamma_2021 --seed {seed}")), "82.912", 99);
    }
}

// A profile that only walks outwards from the best fit may be too high here.
#[test]
fn the_profile_follows_the_lower_branch_at_its_low_end() {
    let record = shipped("lhcb_gamma_2021");
    let searched = ask("fit lhcb_gamma_2021 --set gamma=45");
    assert_close(record.scans["gamma"].delta_chi2[0].unwrap(), fit(&searched).chi2 - fit(record).chi2, 1e-4);
}

#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_uncorrected_config_gives_its_interval() {
    let record = &uncorrected("run", "");
    assert_goodness(record, "87.022", 99);
    assert_solution(record, BEST);
    assert_ranges(ranges(record, "gamma", 1), &[[61.353, 68.842]], 0.002);
    assert_ranges(ranges(record, "gamma", 2), &[[57.178, 72.181]], 0.002);
    let scan = &record.scans["gamma"];
    for (gamma, delta_chi2) in [(50.0, "13.731"), (60.0, "1.769"), (70.0, "1.793"), (80.0, "21.521")] {
        let point = scan.axes[0].iter().position(|at| (at - gamma).abs() < 1e-9).unwrap();
        assert_printed(scan.delta_chi2[point].unwrap(), delta_chi2);
    }
    assert_eq!(fit(record).solutions[0].at_bound.len(), 3);
    assert_close(
        scan.delta_chi2[0].unwrap(),
        fit(&uncorrected("fit --set gamma=45", "")).chi2 - fit(record).chi2,
        1e-4,
    );
}

// A fit can stall at kappa_DKpipi = 0 with χ² = 89.05. The next true minimum is 21.3 above the best.
#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_uncorrected_config_has_its_global_minimum_and_no_stall_for_every_seed() {
    let mut seeds_with_second_minimum = 0;
    for seed in SEEDS {
        let record = uncorrected(&format!("fit --seed {seed}"), "");
        assert_goodness(&record, "87.022", 99);
        assert_solution(&record, BEST);
        assert!(fit(&record).solutions.len() <= 2, "seed {seed}");
        for next in &fit(&record).solutions[1..] {
            assert_printed(next.chi2 - fit(&record).chi2, "21.3");
            seeds_with_second_minimum += 1;
        }
    }
    assert!(seeds_with_second_minimum >= 7, "its basin is small, but most seeds should find it");
}

// SciPy finds the same from 70 random starts.
#[test]
#[ignore = "needs FLAVFIT_SHARED"]
fn shared_uncorrected_config_has_a_third_minimum_that_reverses_the_signs_of_charm_mixing() {
    let record = uncorrected("fit", "settings: {solution_window: 35}");
    assert_printed(fit(&record).solutions[2].chi2, "118.08");
    assert_solution(&record, "chi2 118.08; gamma 59.55; x -0.0042");
}
