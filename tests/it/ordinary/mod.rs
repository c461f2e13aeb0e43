//! Seeded ordinary models, each with an answer that shares no code with flavfit.
//!
//! `FLAVFIT_MODELS=0..2000` chooses the seeds, and `FLAVFIT_FAMILY=plane` keeps those of one family.
//! `FLAVFIT_PATIENCE=10` sets the seconds after which a seed is stopped.

mod counts;
mod curves;
mod derived;
mod double;
mod linear;
mod minimum;
mod planes;
mod verdict;

use std::env;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use flavfit::{Analysis, Control, Error, Keys};
use serde_json::Value;

use crate::common::by_wilks;
use crate::draw::Draw;
use verdict::{Outcome, Verdict};

/// A config, with the means to judge its record. Its scan is named `profile`, and its hypothesis `point`.
struct Case {
    config: String,
    /// Also ask for the prediction of `q`.
    predicts: bool,
    /// A refusal is as right as an answer.
    may_refuse: bool,
    judge: Box<Judge>,
}

type Judge = dyn Fn(&Value, &mut Verdict);

impl Case {
    fn new(config: String, judge: impl Fn(&Value, &mut Verdict) + 'static) -> Self {
        Self { config, predicts: false, may_refuse: false, judge: Box::new(judge) }
    }

    fn commands(&self) -> String {
        let predict = if self.predicts { "; flavfit predict model.yaml q --no-plots" } else { "" };
        format!("flavfit run model.yaml --no-plots{predict}")
    }
}

/// Draws a case, with or without ranges.
type Family = fn(&mut Draw, bool) -> Case;

const FAMILIES: [(&str, Family); 8] = [
    ("linear", linear::combinations),
    ("polynomial", linear::polynomial),
    ("sigmoid", curves::sigmoid),
    ("exponential", curves::exponentials),
    ("derived", derived::quantity),
    ("plane", planes::region),
    ("plugin", counts::plugin),
    ("cls", counts::cls),
];

/// The case of this seed. The families take turns, and every other round gives the parameters ranges.
fn case(seed: u64) -> Case {
    let round = seed as usize / FAMILIES.len();
    let family = seed as usize % FAMILIES.len();
    FAMILIES[family].1(&mut Draw::new(seed), round.is_multiple_of(2))
}

/// The record as JSON, with any prediction and its warnings added to it.
fn answer(config: &str, predicts: bool, control: Control) -> Result<Value, Error> {
    let analysis = Analysis::from_yaml(config, "model", &by_wilks())?.with_control(control);
    let mut record = analysis.run()?;
    if predicts {
        let predicted = analysis.predict(&["q"], &Keys::new())?;
        record.predictions = predicted.predictions;
        record.warning_details.extend(predicted.warning_details);
    }
    Ok(serde_json::to_value(record).unwrap())
}

/// Runs the case on a thread of its own, so that a panic or a hang costs only this seed.
fn examine(case: &Case, patience: Duration) -> (Verdict, f64) {
    let control = Control::new(|_| ());
    let (sender, receiver) = channel();
    let stop = control.stop_flag();
    let config = case.config.clone();
    let predicts = case.predicts;
    let start = Instant::now();
    std::thread::spawn(move || sender.send(answer(&config, predicts, control)).is_ok());
    let received = receiver.recv_timeout(patience);
    let seconds = start.elapsed().as_secs_f64();
    let verdict = match received {
        Ok(Ok(record)) => {
            let mut verdict = Verdict::new(&record);
            (case.judge)(&record, &mut verdict);
            verdict
        }
        Ok(Err(Error::Input(_))) if case.may_refuse => Verdict::of(Outcome::RightWarned, "refused"),
        Ok(Err(error)) => Verdict::of(Outcome::WrongWarned, &format!("no result: {error}")),
        Err(RecvTimeoutError::Disconnected) => Verdict::of(Outcome::Wrong, "flavfit panicked"),
        Err(RecvTimeoutError::Timeout) => {
            stop.store(true, Ordering::Relaxed);
            let obeyed = receiver.recv_timeout(patience).is_ok();
            Verdict::of(Outcome::Stopped, if obeyed { "no end" } else { "no end, even when told to stop" })
        }
    };
    (verdict, seconds)
}

/// A row of the summary.
#[derive(Clone, Copy, Default)]
struct Tally {
    by_outcome: [usize; Outcome::ALL.len()],
    seconds: f64,
    slowest: (f64, u64),
}

impl Tally {
    fn add(&mut self, outcome: Outcome, seconds: f64, seed: u64) {
        self.by_outcome[outcome as usize] += 1;
        self.seconds += seconds;
        if seconds > self.slowest.0 {
            self.slowest = (seconds, seed);
        }
    }

    fn seeds(&self) -> usize {
        self.by_outcome.iter().sum()
    }

    fn print(&self, name: &str) {
        let counts = Outcome::ALL.map(|o| format!("{:1$}", self.by_outcome[o as usize], o.name().len()));
        let mean = self.seconds / self.seeds() as f64;
        let (slowest, seed) = self.slowest;
        println!("{name:11} | {} | {mean:6.3} | {slowest:.2} (seed {seed})", counts.join(" | "));
    }
}

#[test]
fn no_ordinary_model_is_wrong_without_a_warning() {
    let seeds = env::var("FLAVFIT_MODELS").unwrap_or("0..48".into());
    let (first, end) = seeds.split_once("..").expect("FLAVFIT_MODELS must be like 0..100");
    let only = env::var("FLAVFIT_FAMILY").ok();
    let patience = Duration::from_secs(env::var("FLAVFIT_PATIENCE").map_or(60, |text| text.parse().unwrap()));
    let mut tallies = [Tally::default(); FAMILIES.len()];
    let mut total = Tally::default();
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let family = seed as usize % FAMILIES.len();
        let name = FAMILIES[family].0;
        if only.as_ref().is_some_and(|only| only != name) {
            continue;
        }
        let case = case(seed);
        let (verdict, seconds) = examine(&case, patience);
        let outcome = verdict.outcome;
        if outcome > Outcome::Right {
            println!("seed {seed} ({name}, {seconds:.2} s): {}\n{verdict}", outcome.name());
        }
        if outcome > Outcome::RightWarned {
            println!("# {}\n{}", case.commands(), case.config);
        }
        tallies[family].add(outcome, seconds, seed);
        total.add(outcome, seconds, seed);
    }
    println!("family      | {} | mean s | slowest s", Outcome::ALL.map(Outcome::name).join(" | "));
    for ((name, _), tally) in FAMILIES.iter().zip(tallies).filter(|(_, tally)| tally.seeds() > 0) {
        tally.print(name);
    }
    total.print("all");
    let count = |outcome: Outcome| total.by_outcome[outcome as usize];
    assert!(total.seeds() > count(Outcome::Stopped), "no seed was judged");
    assert_eq!(count(Outcome::Wrong), 0, "results are wrong with no warning");
    assert!(count(Outcome::WrongWarned) * 100 < total.seeds(), "1% or more are wrong with a warning");
}

/// Every family's judge must object when the intervals or contours of a record are moved.
#[test]
fn every_family_notices_a_doctored_record() {
    fn shift(value: &mut Value, is_edge: bool) {
        match value {
            Value::Number(number) if is_edge => *value = (2.0 * number.as_f64().unwrap()).into(),
            Value::Array(items) => {
                for item in items {
                    shift(item, is_edge);
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields {
                    shift(field, ["low", "high", "polygons"].contains(&key.as_str()));
                }
            }
            _ => (),
        }
    }
    for (family, (name, _)) in FAMILIES.iter().enumerate() {
        let notices = |seed| {
            let case = case(seed);
            let Ok(mut record) = answer(&case.config, case.predicts, Control::new(|_| ())) else {
                return false;
            };
            let is_right = |record: &Value| {
                let mut verdict = Verdict::new(record);
                (case.judge)(record, &mut verdict);
                verdict.outcome <= Outcome::RightWarned
            };
            let was_right = is_right(&record);
            shift(&mut record, false);
            was_right && !is_right(&record)
        };
        assert!((family as u64..64).step_by(FAMILIES.len()).any(notices), "{name}");
    }
}
