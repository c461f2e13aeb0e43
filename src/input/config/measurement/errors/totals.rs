//! Recognises the errors of a table that only sum others, and would count them twice.
//!
//! An error is taken for a total only if its name and its size both say so. If they disagree, it is refused.

use indexmap::IndexMap;

use crate::config::measurement::row::{self, ValueRow};
use crate::config::measurement::stated::{Reach, StatedError};
use crate::config::measurement::tables::units;
use crate::config::measurement::tables::vocabulary::{ErrorCategory, NameMeaning};
use crate::config::reader::ConfigReader;
use crate::config::syntax::node::{Read, quoted};
use crate::config::syntax::number;
use crate::warning::Code;

/// However many its digits, a total that is within this share of the sum of its parts is taken for that sum.
const LEAST_ROUNDING: f64 = 0.02;

/// However few its digits, a total that is further than this share from its parts is not taken for their sum.
const MOST_ROUNDING: f64 = 0.15;

/// Whether a row's name says that it sums the others, and says nothing else.
pub fn is_only_total(name: &str) -> bool {
    let meaning = NameMeaning::of(units::without_unit(name));
    meaning.says_total && meaning.other_words.iter().all(|word| matches!(word.as_str(), "in" | "quadratic"))
}

/// Whether a row's name says only that it sums the others, or begins with a word such as `total`.
pub fn is_total(name: &str) -> bool {
    let first_word = name.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
    first_word.is_some_and(|word| matches!(&*word.to_lowercase(), "total" | "totals" | "subtotal" | "sum"))
        || is_only_total(name)
}

/// Whether `total` is the sum in quadrature of the `parts`, as far as their digits tell.
pub fn is_sum(row: &ValueRow, total: &StatedError, parts: &[&StatedError]) -> bool {
    let reach = |error: &StatedError| error.absolute(&row.value).reach();
    let sum = parts.iter().map(|part| reach(part)).fold(Reach::default(), Reach::in_quadrature).span();
    // The total is rounded once, and the roundings of the parts add in quadrature.
    let finest_step = parts.iter().map(|part| last_digit(row, part)).fold(last_digit(row, total), f64::min);
    let rounding = match parts.len() {
        0 | 1 => 0.0,
        count => (finest_step * (1.0 + (count as f64).sqrt())).min(MOST_ROUNDING * sum),
    };
    (reach(total).span() - sum).abs() <= rounding.max(LEAST_ROUNDING * sum)
}

/// One unit in the last digit of an error, in the unit of the row's value.
fn last_digit(row: &ValueRow, error: &StatedError) -> f64 {
    let side = if error.plus == 0.0 { error.minus } else { error.plus };
    let step = number::last_digit(&format!("{side:e}"));
    StatedError { plus: step, ..error.clone() }.absolute(&row.value).plus
}

/// Takes out of the rows the errors whose names and sizes both say that they are totals, and returns their
/// names.
///
/// The `declared` errors are sources, whatever they are called.
pub fn set_aside(rows: &mut [ValueRow], declared: &[&str]) -> Read<Vec<String>> {
    let scopes: IndexMap<_, _> =
        row::error_names(rows).into_iter().map(|name| (name.clone(), NameScope::of(&name))).collect();
    let mut suspects: Vec<_> = scopes
        .iter()
        .filter(|(name, scope)| !declared.contains(&name.as_str()) && scope.may_be_total())
        .map(|(name, scope)| SuspectedTotal { name, scope, scopes: &scopes })
        .collect();
    // Subtotals go first, so that the whole is compared with what is left.
    suspects.sort_by_key(|suspect| (suspect.scope.is_everything(), !suspect.scope.says_total));

    let mut totals = Vec::new();
    for suspect in suspects {
        let comparisons = suspect.compare_with_parts(rows);
        suspect.check(&comparisons, rows)?;
        if suspect.scope.says_total && !comparisons.is_empty() {
            for comparison in &comparisons {
                rows[comparison.row].errors.retain(|error| !error.is_called(suspect.name));
            }
            totals.push(suspect.name.to_owned());
        }
    }
    Ok(totals)
}

/// Doubts an error that the config types or lists as a source, though its name and its size say that it is a total.
pub fn check_for_typed_total(reader: &ConfigReader, rows: &[ValueRow]) {
    let names = row::error_names(rows);
    if names.len() < 2 || !names.iter().any(|name| is_only_total(name)) {
        return;
    }
    if let Some(total) = set_aside(&mut rows.to_vec(), &[]).unwrap_or_default().first() {
        let message =
            format!("the error {} is the sum of the others, and would be added to them", quoted(total));
        let help =
            "delete it, or leave it out of `errors`; if it is a source of its own, give it another name";
        reader.doubt(Code::SuspectInput, rows[0].value.place.problem(message).help(help));
    }
}

/// The errors that a name would cover if it were a total.
struct NameScope {
    says_total: bool,
    /// The kind of error that the name is limited to, if any.
    category: Option<ErrorCategory>,
    /// The words that limit it further, such as `detector` in `total_detector`.
    topics: Vec<String>,
}

impl NameScope {
    /// Reads a name. `stat+syst`, `exp` and `err_full` may cover all errors.
    fn of(name: &str) -> Self {
        let NameMeaning { says_total, category, other_words, .. } = NameMeaning::of(name);
        let is_stat_and_syst =
            category == Some(ErrorCategory::Statistical) && name.to_lowercase().contains("sys");
        let is_filler = |word: &String| {
            matches!(word.as_str(), "full" | "all" | "quad" | "and" | "plus" | "exp" | "experimental")
        };
        if (is_stat_and_syst || category.is_none()) && other_words.iter().all(is_filler) {
            Self { says_total, category: None, topics: Vec::new() }
        } else {
            Self { says_total, category, topics: other_words }
        }
    }

    /// Whether the name could be a total's: it says so, or it is as general as `error` or `syst`.
    fn may_be_total(&self) -> bool {
        self.says_total || self.topics.is_empty()
    }

    fn is_everything(&self) -> bool {
        self.category.is_none() && self.topics.is_empty()
    }

    fn is_statistical(&self) -> bool {
        self.category == Some(ErrorCategory::Statistical)
    }

    fn is_theory(&self) -> bool {
        self.topics.iter().any(|topic| topic == "th" || topic.starts_with("theo"))
    }

    /// Whether an error whose name has the scope `part` lies within this scope.
    fn covers(&self, part: &Self) -> bool {
        (self.category.is_none() || self.category == part.category)
            && self.topics.iter().all(|topic| part.topics.contains(topic))
    }
}

/// How a suspected total compares with its parts, in one row that has both.
struct RowComparison {
    row: usize,
    is_sum: bool,
    part_count: usize,
}

/// Whether a total is the sum of its parts in every row, and of more than one part in some row.
fn adds_up(comparisons: &[RowComparison]) -> bool {
    comparisons.iter().all(|comparison| comparison.is_sum)
        && comparisons.iter().any(|comparison| comparison.part_count > 1)
}

/// An error whose name could be that of a total.
struct SuspectedTotal<'a> {
    name: &'a str,
    scope: &'a NameScope,
    /// The scopes of all errors of the table, by their names.
    scopes: &'a IndexMap<String, NameScope>,
}

impl SuspectedTotal<'_> {
    /// The scope of an error, unless it has no label.
    fn scope_of(&self, error: &StatedError) -> Option<&NameScope> {
        self.scopes.get(error.name.as_ref()?)
    }

    /// Compares the suspect with the errors that its name covers.
    ///
    /// Systematic errors are often named after their causes alone, like `lumi`. So a total systematic error
    /// is first compared with all errors but the statistical ones. Any other total may leave out those of theory.
    fn compare_with_parts(&self, rows: &[ValueRow]) -> Vec<RowComparison> {
        if self.scope.says_total && self.scope.category == Some(ErrorCategory::Systematic) {
            let comparisons = self.compare(rows, |error| {
                self.scope_of(error).is_none_or(|part| !part.is_statistical() && !part.is_everything())
            });
            if adds_up(&comparisons) {
                return comparisons;
            }
        }
        if self.scope.is_everything() {
            let comparisons =
                self.compare(rows, |error| self.scope_of(error).is_none_or(|part| !part.is_theory()));
            if adds_up(&comparisons) {
                return comparisons;
            }
        }
        self.compare(rows, |error| match self.scope_of(error) {
            Some(part) => self.scope.covers(part),
            None => self.scope.is_everything(),
        })
    }

    /// Compares the suspect with the errors that `is_part` accepts, in each row that has both.
    fn compare(&self, rows: &[ValueRow], is_part: impl Fn(&StatedError) -> bool) -> Vec<RowComparison> {
        let mut comparisons = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            let given = || row.errors.iter().filter(|error| !error.is_zero());
            let Some(total) = given().find(|error| error.is_called(self.name)) else { continue };
            let parts: Vec<_> =
                given().filter(|error| !error.is_called(self.name) && is_part(error)).collect();
            if !parts.is_empty() {
                let is_sum = is_sum(row, total, &parts);
                comparisons.push(RowComparison { row: index, is_sum, part_count: parts.len() });
            }
        }
        comparisons
    }

    /// Refuses the suspect if its name and its size disagree on whether it is a total.
    fn check(&self, comparisons: &[RowComparison], rows: &[ValueRow]) -> Read<()> {
        let refuse = |comparison: &RowComparison, fault: &str| {
            let message = format!("the error {} {fault}", quoted(self.name));
            let help = "list the errors that add up under the measurement's `errors`, \
                        and others under the table's `ignore`";
            Err(rows[comparison.row].value.place.problem(message).help(help))
        };
        let Some(first_comparison) = comparisons.first() else { return Ok(()) };
        if self.scope.says_total {
            return match comparisons.iter().find(|comparison| !comparison.is_sum) {
                Some(mismatch) => {
                    refuse(mismatch, "is called a total, but is not the sum in quadrature of its parts")
                }
                None => Ok(()),
            };
        }
        if adds_up(comparisons) {
            return refuse(first_comparison, "could be a source, or the total of the others");
        }
        // Beside `stat` alone, a larger `error` is as likely the total as the systematic error.
        let may_include_statistical = |comparison: &RowComparison| {
            comparison.part_count == 1 && self.reaches_statistical(&rows[comparison.row])
        };
        if self.scope.is_everything() && comparisons.iter().all(may_include_statistical) {
            return refuse(
                first_comparison,
                "could be a source, or the total that includes the statistical error",
            );
        }
        Ok(())
    }

    /// Whether a row has a statistical error, and the suspect is at least as large.
    fn reaches_statistical(&self, row: &ValueRow) -> bool {
        let is_statistical = |error: &&StatedError| {
            !error.is_called(self.name) && self.scope_of(error).is_some_and(NameScope::is_statistical)
        };
        let suspect = row.errors.iter().find(|error| error.is_called(self.name));
        let size = |error: &StatedError| error.absolute(&row.value).plus.abs();
        match (suspect, row.errors.iter().find(is_statistical)) {
            (Some(suspect), Some(statistical)) => size(suspect) >= size(statistical),
            _ => false,
        }
    }
}
