//! Reasons not to trust a result, each under a code that scripts can rely on.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Problem, Result, quoted};

/// A reason not to trust a number of a result.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "WarningDetail"))]
#[serde(default)]
#[non_exhaustive]
pub struct Warning {
    /// The kind of warning, such as `not_converged`. Codes stay the same in later releases; `docs/warnings.md` lists them.
    pub code: String,
    /// What happened and what to do, in words that may change.
    pub message: String,
}

/// Every kind of warning. Stored results spell these in snake case, so none may be renamed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    // The inputs.
    SuspectInput,
    UnusedInput,
    BuiltInUsed,
    AngleUnit,
    LostPeriod,
    RepeatedValue,
    SharedErrorName,
    SingularCovariance,
    NormalisationBias,
    IndefiniteCovariance,
    NoMeasurements,
    UnusedParameter,
    // The best fit.
    NotConverged,
    NotSmooth,
    SolutionsIncomplete,
    AtBound,
    FlatDirection,
    PoorFit,
    Undefined,
    InaccurateIntegral,
    NegativeDensity,
    // Profiles and tests.
    FitFailed,
    Unreachable,
    Unresolved,
    EdgeAtBound,
    DependentNames,
    NotAsymptotic,
    NoLimit,
    NoSide,
    // Toys.
    ToysFailed,
    ToysMissedMinimum,
    ToysUnsettled,
    TooFewToys,
    FewEffectiveToys,
    PrecisionNotReached,
    CoarseGrid,
    MixedVersions,
    // Diagnostics.
    NoBudget,
    ApproximateBudget,
}

impl Code {
    /// The code as results and the manual spell it.
    pub fn spelling(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }
}

/// What the checks of a result have found, in the order in which it arose.
#[derive(Debug, Clone, Default)]
pub struct Warnings {
    warnings: Vec<Warning>,
    /// Remarks that need no action.
    notes: Vec<String>,
    /// Reasons to hold that some number is wrong, so that the result must not be given.
    refusals: Vec<Problem>,
}

impl Warnings {
    pub fn add(&mut self, code: Code, message: impl Into<String>) {
        self.warnings.push(Warning { code: code.spelling(), message: message.into() });
    }

    pub fn note(&mut self, message: impl Into<String>) {
        self.notes.push(message.into());
    }

    pub fn refuse(&mut self, problem: Problem) {
        self.refusals.push(problem);
    }

    /// Fails with the refusals, if there are any.
    pub fn check(&self) -> Result<()> {
        Error::unless_empty(self.refusals.clone())
    }

    /// Adds one warning about all `names`, if there are any. `message` receives them [as a list](listed).
    pub fn about<'n>(
        &mut self,
        code: Code,
        names: impl IntoIterator<Item = &'n str>,
        message: impl FnOnce(&str) -> String,
    ) {
        let names = listed(names);
        if !names.is_empty() {
            self.add(code, message(&names));
        }
    }

    pub fn append(&mut self, others: Self) {
        self.warnings.extend(others.warnings);
        self.notes.extend(others.notes);
        self.refusals.extend(others.refusals);
    }

    /// Begins each message with the `subject` that it concerns, such as "scan `phi3`".
    #[must_use]
    pub fn of(mut self, subject: &str) -> Self {
        let of_warnings = self.warnings.iter_mut().map(|warning| &mut warning.message);
        let of_refusals = self.refusals.iter_mut().map(|problem| &mut problem.message);
        for message in of_warnings.chain(&mut self.notes).chain(of_refusals) {
            *message = format!("{subject}: {message}");
        }
        self
    }

    /// Whether nothing speaks against the result.
    pub fn is_empty(&self) -> bool {
        self.warnings.is_empty() && self.refusals.is_empty()
    }

    /// Takes back all warnings of one kind.
    pub fn remove(&mut self, code: Code) {
        self.warnings.retain(|warning| warning.code != code.spelling());
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub fn into_vec(self) -> Vec<Warning> {
        self.warnings
    }
}

/// Names as a message lists them: each once, in backticks, and parted by commas. A long list is cut short.
pub fn listed<'n>(names: impl IntoIterator<Item = &'n str>) -> String {
    /// Enough to show all the keys or columns that a user may choose from, as a rule.
    const MOST_SHOWN: usize = 20;
    let mut seen = HashSet::new();
    let mut distinct = names.into_iter().filter(|name| seen.insert(*name));
    let shown: Vec<String> = distinct.by_ref().take(MOST_SHOWN).map(quoted).collect();
    match distinct.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A number for a sentence: four significant digits, with a power of ten only if it is very small or large.
pub fn four_digits(number: f64) -> String {
    let rounded: f64 = format!("{number:.3e}").parse().unwrap_or(number);
    let needs_no_power = number == 0.0 || (1e-4..1e6).contains(&number.abs());
    if needs_no_power { rounded.to_string() } else { format!("{rounded:e}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_explains_every_code() {
        let from_enum = include_str!("warning.rs").lines().skip_while(|line| *line != "pub enum Code {");
        let variants =
            from_enum.take_while(|line| *line != "}").filter_map(|line| line.trim().strip_suffix(','));
        let in_source: Vec<String> = variants.map(str::to_lowercase).collect();
        let table_rows =
            include_str!("../../docs/warnings.md").lines().filter_map(|line| line.strip_prefix("| `"));
        let in_manual: Vec<String> =
            table_rows.filter_map(|row| Some(row.split_once('`')?.0.replace('_', ""))).collect();
        assert_eq!(in_manual, in_source);
        assert_eq!(Code::ToysMissedMinimum.spelling(), "toys_missed_minimum");
    }

    #[test]
    fn a_list_names_each_once_and_counts_those_that_it_leaves_out() {
        assert_eq!(listed(["a", "b", "a"]), "`a`, `b`");
        let names: Vec<String> = (1..=23).map(|number| format!("x{number}")).collect();
        assert!(listed(names.iter().map(String::as_str)).ends_with("`x19`, `x20` and 3 more"));
    }
}
