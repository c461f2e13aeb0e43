//! Tables of hypothesis tests, of the toys behind them and behind scans, and of coverage.

use flavfit_input::config::ToyFits;
use flavfit_input::results::{Hypothesis, PointStatus, ToyPValue, ToySummary};
use flavfit_input::stats::{chi2_ln_sf, sigma_error, sigma_of_ln_p};
use flavfit_input::warning::Code;

use super::table::{Table, cells, optional};
use crate::record::Record;
use crate::text::{Calibrated, Text, number};

/// The most characters of tested values that fit in a cell. A longer list goes under the table.
const LONG_POINT: usize = 30;
/// The smallest Monte Carlo error of a significance that shows in two decimals.
const VISIBLE_ERROR: f64 = 0.005;

/// A significance: `3.48σ`.
pub fn sigmas(sigma: f64) -> Text {
    number::fixed(sigma, 2) + "σ"
}

/// A p-value with its Monte Carlo error, if it has one. `log10_p` serves where `p` underflows.
pub fn estimated_p_value(p: f64, error: Option<f64>, log10_p: Option<f64>) -> Text {
    match error {
        Some(error) if error > 0.0 => number::measured(p, error, error, None),
        _ => number::p_value(p, log10_p),
    }
}

/// A p-value that is only an upper bound, since no toy was as extreme as the data.
pub fn bounded_p_value(p: f64) -> Text {
    Text::from("< ") + number::p_value(p, None)
}

/// The sentence that gives a p-value from plain toys.
pub fn by_toys(toys: &ToyPValue) -> Text {
    let opening = Text::from(format!("By {} toys, p ", toys.toys));
    if toys.p_value_is_bound {
        opening + bounded_p_value(toys.p_value)
    } else {
        opening + "= " + estimated_p_value(toys.p_value, Some(toys.p_value_error), None)
    }
}

/// The method of a hypothesis test, which also says if it is one-sided.
pub fn test_method(test: &Hypothesis) -> Text {
    test.calibration() + if is_one_sided(test) { ", one-sided" } else { "" }
}

fn is_one_sided(test: &Hypothesis) -> bool {
    test.sides == Some(1)
}

/// The hypothesis tests, one to a row.
pub fn hypotheses(record: &Record) -> Table {
    let headers = ["name", "tests", "method", ">Δχ²", ">dof", ">p", ">significance", ">one-sided", ">Wilks"];
    let mut table = Table::new("Hypotheses", &headers);
    for (name, test) in &record.hypotheses {
        let mut point = record.point(&test.fix);
        if point.typed().chars().count() > LONG_POINT {
            table.note(Text::from(name) + " tests " + point + ".");
            point = "see below".into();
        }
        let delta_chi2 = delta_chi2_cell(test.status, test.delta_chi2);
        let p_value = match test.p_value {
            Some(p) if test.p_value_is_bound => bounded_p_value(p),
            Some(p) => estimated_p_value(p, test.p_value_error, test.log10_p),
            None => Text::default(),
        };
        table.row(cells![
            name,
            point,
            test_method(test),
            delta_chi2,
            test.dof.to_string(),
            p_value,
            optional(requested_significance(test), Significance::text),
            optional(discovery_significance(test), Significance::text),
            optional(wilks_sigma(test), sigmas)
        ]);
        if let Some(caveat) = test.caveat(name) {
            table.note(caveat);
        }
        if test.p_value_is_bound {
            table.note("Where no toy was as extreme as the data, p is an upper bound.");
        }
    }
    table
}

/// A significance, with what is known of the p-value behind it.
struct Significance {
    sigma: f64,
    /// The Monte Carlo error of the p-value.
    p_value_error: Option<f64>,
    /// Whether the p-value is an upper bound, and so `sigma` a lower one.
    is_bound: bool,
    /// The number of tails of the normal distribution that the p-value counts.
    tails: f64,
}

impl Significance {
    fn text(self) -> Text {
        let sigma = self.sigma;
        if self.is_bound {
            return Text::from("> ") + sigmas(sigma);
        }
        let error = self.p_value_error.map(|error| sigma_error(sigma, error, self.tails));
        match error {
            Some(error) if error >= VISIBLE_ERROR => {
                Text::from("(") + number::fixed(sigma, 2) + " ± " + number::fixed(error, 2) + ")σ"
            }
            _ => sigmas(sigma),
        }
    }
}

/// The significance of a test, with the number of sides that was asked for.
fn requested_significance(test: &Hypothesis) -> Option<Significance> {
    Some(Significance {
        sigma: test.sigma?,
        p_value_error: test.p_value_error,
        is_bound: test.p_value_is_bound,
        tails: if is_one_sided(test) { 1.0 } else { 2.0 },
    })
}

/// The one-sided significance, to set beside a two-sided one from toys.
fn discovery_significance(test: &Hypothesis) -> Option<Significance> {
    if !test.method.uses_toys() || is_one_sided(test) {
        return None;
    }
    let one_sided = test.one_sided.as_ref()?;
    Some(Significance {
        sigma: one_sided.sigma,
        p_value_error: one_sided.p_value_error,
        is_bound: one_sided.p_value_is_bound,
        tails: 1.0,
    })
}

/// The significance by Wilks' theorem, to set beside one from toys.
fn wilks_sigma(test: &Hypothesis) -> Option<f64> {
    // One-sided, Wilks' theorem gives √Δχ² as well, but only for a signal in one name.
    let is_comparable = !is_one_sided(test) || (test.dof == 1 && test.sigma > Some(0.0));
    if !test.method.uses_toys() || test.dof == 0 || !is_comparable {
        return None;
    }
    Some(sigma_of_ln_p(chi2_ln_sf(test.delta_chi2?, test.dof)))
}

/// The bookkeeping of the toys of each scan and hypothesis test. Those of `auto` show only beside a warning about toys.
pub fn toys(record: &Record) -> Table {
    let counts = ["for", "fits", ">per point", ">effective", ">total", ">failed"];
    let audit = [">audited", ">missed", ">miscounted"];
    let mut table = Table::new("Toys", &[&counts[..], &audit, &[">seed"]].concat());
    let of_scans = record.scans.iter().map(|(name, scan)| (name, &scan.toys, scan.automatic));
    let of_tests = record.hypotheses.iter().map(|(name, test)| (name, &test.toys, test.automatic));
    for (name, toys, is_automatic) in of_scans.chain(of_tests) {
        let Some(toys) = toys else { continue };
        if is_automatic && !warns_of_toys(record) {
            continue;
        }
        let mut row = cells![
            name,
            if toys.toy_fits == ToyFits::Local { "local" } else { "global" },
            if toys.summed { "summed".to_owned() } else { toys.per_point.to_string() },
            optional(toys.effective_toys, |effective| number::short(effective, 2)),
            toys.total.to_string(),
            toys.failed.to_string()
        ];
        row.extend(audit_cells(toys));
        row.push(toys.seed.to_string().into());
        table.row(row);
        if toys.effective_toys.is_some() {
            table.note("Effective: the plain toys that would give the error of these weighted ones.");
        }
        if toys.failed > 0 {
            table.note("Failed toys enter no p-value.");
        }
    }
    table
}

fn warns_of_toys(record: &Record) -> bool {
    let about_toys = [Code::ToysFailed, Code::ToysUnsettled, Code::ToysMissedMinimum, Code::TooFewToys];
    record.warning_details.iter().any(|warning| about_toys.iter().any(|code| warning.code == code.spelling()))
}

/// The cells of the audited, the missed and the miscounted toys.
fn audit_cells(toys: &ToySummary) -> Vec<Text> {
    if toys.audited == 0 {
        return cells!["", "", ""];
    }
    let rate = optional(toys.miss_rate, |rate| Text::from(" (") + number::short(100.0 * rate, 2) + "%)");
    // Results from before toys had weights do not say how many were miscounted.
    let miscounted = if toys.sampling.is_some() { toys.miscounted.to_string() } else { String::new() };
    cells![toys.audited.to_string(), Text::from(toys.missed.to_string()) + rate, miscounted]
}

/// The coverage studies, with a row for each nominal level.
pub fn coverage(record: &Record) -> Table {
    let headers = ["of", "true point", "method", ">data sets", ">failed", ">nominal", ">coverage [%]"];
    let mut table = Table::new("Coverage", &headers);
    for (index, study) in record.coverage.iter().enumerate() {
        let repeats_truth = index > 0 && record.coverage[index - 1].truth == study.truth;
        let mut description = if repeats_truth {
            cells!["", ""]
        } else {
            let names = Text::join(study.over.iter().map(|name| record.symbol(name)), ", ");
            cells![names, record.point(&study.truth)]
        };
        description.extend(cells![
            study.method.title(),
            study.experiments.to_string(),
            study.failed.to_string()
        ]);
        for ((level, share), error) in study.levels.iter().zip(&study.coverage).zip(&study.coverage_error) {
            // Only the first row of a study has its description.
            let mut row: Vec<_> = description.iter_mut().map(std::mem::take).collect();
            row.push(number::level(*level));
            row.push(number::measured(100.0 * share, 100.0 * error, 100.0 * error, None));
            table.row(row);
        }
    }
    table
}

/// The Δχ² of a conditional fit, or the reason why there is none.
pub fn delta_chi2_cell(status: PointStatus, delta_chi2: Option<f64>) -> Text {
    match status {
        PointStatus::Failed => "fit failed".into(),
        PointStatus::Unreachable => "unreachable".into(),
        PointStatus::Undefined => "undefined".into(),
        PointStatus::Ok => optional(delta_chi2, |delta| number::fixed(delta, 2)),
    }
}
