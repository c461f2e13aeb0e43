//! Profiles of random amplitude models against a far more expensive search that shares no code with ours.
//!
//! `FLAVFIT_PROBLEMS=0..200` chooses the seeds.

mod model;
mod search;

use flavfit::record::{PointStatus, Scan};
use flavfit::{Analysis, Edits};
use rayon::prelude::*;

use crate::common::{assert_close, by_wilks, run_wilks};
use model::Problem;

/// What is wrong with the scan of this problem, and at how many points the other search reached the same χ².
fn compare(problem: &Problem, scan: &Scan, is_warned: bool) -> (Vec<String>, usize) {
    let mut faults = Vec::new();
    let mut agreed = 0;
    for (k, &tested) in scan.axes[0].iter().enumerate() {
        let ours = scan.delta_chi2[k].map_or(f64::INFINITY, |delta| scan.chi2_min + delta);
        let lowest = search::lowest(problem, tested);
        agreed += usize::from(ours == lowest || (ours - lowest).abs() < 0.01);
        if ours > lowest + 0.01 && !(is_warned && scan.status[k] == PointStatus::Failed) {
            faults.push(format!("{ours} at {tested}, where {lowest} can be reached"));
        }
        // Nor may it be too low: the profiled point must give this χ² and this value.
        if ours.is_finite() {
            let value = |name: &String| scan.profiled.get(name).map_or(tested, |path| path[k].unwrap());
            let point: Vec<f64> = problem.names().iter().map(value).collect();
            let chi2 = problem.chi2(&point);
            let offset = problem.offset(&point, tested);
            if (chi2 - ours).abs() > 0.01 + 1e-5 * ours || offset.abs() > 1e-4 {
                faults
                    .push(format!("{ours} at {tested}, from a point with χ² = {chi2} that is {offset} off"));
            }
        }
    }
    (faults, agreed)
}

#[test]
fn no_point_of_a_profile_is_too_high_without_a_warning() {
    let seeds = std::env::var("FLAVFIT_PROBLEMS").unwrap_or("0..6".into());
    let [first, end] =
        <[&str; 2]>::from(seeds.split_once("..").unwrap()).map(|seed| seed.parse::<u64>().unwrap());
    let check = |seed| {
        let problem = Problem::new(seed);
        let record = run_wilks(&problem.config());
        let is_warned = record.warning_details.iter().any(|warning| warning.code == "fit_failed");
        let (faults, agreed) = compare(&problem, &record.scans["profile"], is_warned);
        if !faults.is_empty() {
            println!("seed {seed}: {faults:#?}\n{}", problem.config());
        }
        [faults.len(), agreed, usize::from(is_warned)]
    };
    let [faults, agreed, warned] =
        (first..end).into_par_iter().map(check).reduce(|| [0; 3], |a, b| [0, 1, 2].map(|k| a[k] + b[k]));
    let points = (end - first) as usize * model::POINTS;
    println!(
        "{points} points: {faults} wrong, {agreed} matched by the other search; {warned} scans with failed fits"
    );
    assert_eq!(faults, 0);
    assert!(agreed * 10 >= points * 9, "the other search is too weak to judge by");
}

/// Problem 479 scans a derived phase. At −120° the lowest known χ² lies in a narrow local minimum, where the modulus
/// nearly vanishes, beside a wide one at 40.3372.
const LOWEST_OF_479: f64 = 40.308;

/// The parameters of that minimum.
const POINT_OF_479: &[f64] = &[1.741770539687365, 1.7417707133295341, -3.1415924809166555, 2.995487254102146];

/// The χ² at −120°, with each of twenty search seeds.
fn profile_of_479() -> [f64; 20] {
    std::array::from_fn(|seed| {
        let edits = Edits { seed: Some(seed as u64), ..by_wilks() };
        let record = Analysis::from_yaml(&Problem::new(479).config(), "test", &edits).unwrap().run().unwrap();
        let scan = &record.scans["profile"];
        assert_close(scan.axes[0][2].to_degrees(), -120.0, 1e-9);
        scan.chi2_min + scan.delta_chi2[2].unwrap()
    })
}

#[test]
fn problem_479_finds_the_narrow_minimum_where_the_modulus_vanishes() {
    let found = profile_of_479();
    assert!(found.iter().all(|chi2| (chi2 - LOWEST_OF_479).abs() < 0.01), "{found:?}, not {LOWEST_OF_479}");
}

#[test]
fn problem_479_has_the_stated_minimum() {
    let problem = Problem::new(479);
    assert_close(problem.chi2(POINT_OF_479), LOWEST_OF_479, 1e-3);
    assert_close(problem.offset(POINT_OF_479, (-120.0_f64).to_radians()), 0.0, 1e-4);
}
