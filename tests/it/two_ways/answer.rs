//! The numbers that a physicist would quote from some records, and whether two sets of them agree.

use flavfit_input::stats::sigma;
use serde_json::Value;

/// Two intervals agree if this share of their length, or less, lies in only one of them.
const INTERVAL_TOLERANCE: f64 = 0.005;

/// The tolerance of a significance and of √Δχ², in standard deviations, and the share of them that is added to it.
const SIGMA_TOLERANCE: f64 = 0.01;
const RELATIVE_TOLERANCE: f64 = 1e-3;

/// p-values from toys agree within so many of their Monte Carlo errors.
const TOY_TOLERANCE: f64 = 5.0;

/// Significances are compared up to this, beyond which some methods give only bounds.
const HIGHEST_SIGMA: f64 = 8.0;

#[derive(Debug, Default)]
pub struct Answer {
    chi2: f64,
    /// The pieces of the interval at each level.
    intervals: Vec<Vec<[f64; 2]>>,
    test: Option<Test>,
}

/// What is found at one tested value.
#[derive(Debug)]
struct Test {
    /// None if the value cannot be reached.
    delta_chi2: Option<f64>,
    p_value: f64,
    /// The Monte Carlo error, or the p-value itself if that is only a bound.
    error: Option<f64>,
}

/// The first entry of a map in a record.
fn first(map: &Value) -> Option<&Value> {
    map.as_object()?.values().next()
}

impl Answer {
    /// The answer in some `records`, whose name under study has this `unit`.
    pub fn of(records: &[Value], unit: f64) -> Self {
        let mut answer = Self::default();
        for record in records {
            answer.chi2 = record["fit"]["chi2"].as_f64().unwrap();
            if let Some(test) = first(&record["hypotheses"]) {
                answer.test = Some(Test::of(|field| &test[field]));
            }
            let Some(profile) = first(&record["scans"]).or(first(&record["predictions"])) else { continue };
            if profile["listed"] == true {
                answer.test = Some(Test::of(|field| &profile[field][0]));
                continue;
            }
            let piece = |range: &Value| ["low", "high"].map(|edge| range[edge].as_f64().unwrap() / unit);
            let pieces =
                |interval: &Value| interval["ranges"].as_array().unwrap().iter().map(piece).collect();
            answer.intervals = profile["intervals"].as_array().unwrap().iter().map(pieces).collect();
        }
        answer
    }

    /// Says how this answer differs from the `other`, if it does.
    pub fn compare(&self, other: &Self) -> Result<(), String> {
        let tests_agree = match (&self.test, &other.test) {
            (Some(ours), Some(theirs)) => ours.agrees_with(theirs),
            (None, None) => !self.intervals.is_empty(),
            _ => false,
        };
        let intervals_agree = self.intervals.len() == other.intervals.len()
            && self.intervals.iter().zip(&other.intervals).all(|(ours, theirs)| are_one_set(ours, theirs));
        if tests_agree && intervals_agree && (self.chi2 - other.chi2).abs() < 1e-3 {
            Ok(())
        } else {
            Err(format!("\n  {self:?}\n  {other:?}"))
        }
    }
}

impl Test {
    fn of<'v>(field: impl Fn(&str) -> &'v Value) -> Self {
        let p_value = field("p_value").as_f64().unwrap_or(f64::NAN);
        let error =
            if field("p_value_is_bound") == true { Some(p_value) } else { field("p_value_error").as_f64() };
        Self { delta_chi2: field("delta_chi2").as_f64(), p_value, error: error.filter(|&error| error > 0.0) }
    }

    fn agrees_with(&self, other: &Self) -> bool {
        let are_close = |a: f64, b: f64| (a - b).abs() <= SIGMA_TOLERANCE + RELATIVE_TOLERANCE * a.max(b);
        let statistics_agree = match (self.delta_chi2, other.delta_chi2) {
            (Some(ours), Some(theirs)) => are_close(ours.sqrt(), theirs.sqrt()),
            (ours, theirs) => ours == theirs,
        };
        let error = self.error.unwrap_or(0.0).hypot(other.error.unwrap_or(0.0));
        let [ours, theirs] = [self, other].map(|test| sigma(test.p_value).clamp(0.0, HIGHEST_SIGMA));
        statistics_agree
            && (are_close(ours, theirs) || (self.p_value - other.p_value).abs() <= TOY_TOLERANCE * error)
    }
}

/// Whether two lists of disjoint pieces cover the same values.
fn are_one_set(ours: &[[f64; 2]], theirs: &[[f64; 2]]) -> bool {
    let length = |pieces: &[[f64; 2]]| pieces.iter().map(|[low, high]| high - low).sum::<f64>();
    let overlaps =
        ours.iter().flat_map(|a| theirs.iter().map(|b| (a[1].min(b[1]) - a[0].max(b[0])).max(0.0)));
    let total = length(ours) + length(theirs);
    total - 2.0 * overlaps.sum::<f64>() <= INTERVAL_TOLERANCE * 0.5 * total + 1e-6
}
