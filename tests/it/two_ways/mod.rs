//! Seeded problems that are written or asked in two ways, which must give one answer.
//!
//! `FLAVFIT_PAIRS=0..2000` chooses the seeds, and `FLAVFIT_FAMILY=units` keeps those of one family. `FLAVFIT_BINARY`
//! names another build to try, such as a release. The files of a pair that disagrees are kept, and their folder printed.

mod answer;
mod pairs;
mod problem;
mod tables;
mod way;
mod workspaces;

use std::env;

use rayon::prelude::*;

use crate::draw::Draw;
use way::Way;

/// Draws one problem, in two ways.
type Family = fn(&mut Draw) -> [Way; 2];

const FAMILIES: [(&str, Family); 9] = [
    ("test_and_scan", pairs::test_and_scan),
    ("scan_and_predict", pairs::scan_and_predict),
    ("derived", pairs::parameter_and_quantity),
    ("constraint", pairs::range_and_constraint),
    ("flags", pairs::config_and_flags),
    ("units", pairs::other_units),
    ("order", pairs::other_order),
    ("table", tables::listed_and_table),
    ("workspace", workspaces::counts_and_workspace),
];

/// The families take turns.
fn family_of(seed: u64) -> (&'static str, Family) {
    FAMILIES[seed as usize % FAMILIES.len()]
}

/// What came of one seed.
struct Outcome {
    seed: u64,
    /// The seconds of its slowest command.
    seconds: f64,
    agrees: bool,
}

fn examine(seed: u64) -> Outcome {
    let (name, family) = family_of(seed);
    let folder = tempfile::tempdir().unwrap();
    let ways = family(&mut Draw::new(seed));
    let [first, second] = [0, 1].map(|index| ways[index].run(&folder.path().join(index.to_string())));
    let seconds = first.seconds.max(second.seconds);
    let difference = first.answer.and_then(|answer| answer.compare(&second.answer?)).err();
    if let Some(difference) = &difference {
        println!("seed {seed} ({name}), in {}: {difference}", folder.keep().display());
    }
    Outcome { seed, seconds, agrees: difference.is_none() }
}

#[test]
fn a_problem_has_one_answer_however_it_is_asked() {
    let seeds = env::var("FLAVFIT_PAIRS").unwrap_or("0..45".into());
    let (first, end) = seeds.split_once("..").expect("FLAVFIT_PAIRS must be like 0..100");
    let only = env::var("FLAVFIT_FAMILY").ok();
    let is_chosen = |seed: &u64| only.as_ref().is_none_or(|only| only == family_of(*seed).0);
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).filter(is_chosen).collect();
    let outcomes: Vec<Outcome> = seeds.into_par_iter().with_max_len(1).map(examine).collect();
    for (name, _) in FAMILIES {
        let of_family = || outcomes.iter().filter(|outcome| family_of(outcome.seed).0 == name);
        if let Some(Outcome { seed, seconds, .. }) =
            of_family().max_by(|a, b| a.seconds.total_cmp(&b.seconds))
        {
            let agreed = of_family().filter(|outcome| outcome.agrees).count();
            println!(
                "{name:17} {agreed} of {} agree; slowest {seconds:.2} s (seed {seed})",
                of_family().count()
            );
        }
    }
    assert!(!outcomes.is_empty() && outcomes.iter().all(|outcome| outcome.agrees));
}

/// The comparison must be able to fail, in every family.
#[test]
fn two_different_problems_disagree() {
    (0..FAMILIES.len() as u64).into_par_iter().for_each(|seed| {
        let (name, family) = family_of(seed);
        let folder = tempfile::tempdir().unwrap();
        let answer = |seed: u64| {
            family(&mut Draw::new(seed))[0].run(&folder.path().join(seed.to_string())).answer.unwrap()
        };
        assert!(answer(seed).compare(&answer(seed + FAMILIES.len() as u64)).is_err(), "{name}");
    });
}
