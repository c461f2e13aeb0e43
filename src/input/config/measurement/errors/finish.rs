//! Turns the draft of a source of error into the [`ErrorSource`] that the likelihood is built from.

use super::drafts::SourceDraft;
use crate::config::measurement::row::ValueRows;
use crate::config::measurement::stated::StatedError;
use crate::config::measurement::tie::Tie;
use crate::config::reader::ConfigReader;
use crate::config::syntax::node::{Read, quoted};
use crate::config::{ErrorSource, Place, Role, SourceCorrelation};
use crate::error::Problem;

/// Checks the errors of the source `name`, and gives it its role in the likelihood.
///
/// A shared source is driven by its nuisance parameter. A fully correlated one gets a nuisance parameter of
/// its own if it is relative or a theory error. Any other adds to the covariance.
pub fn finish(
    reader: &ConfigReader,
    measurement_name: &str,
    name: String,
    draft: SourceDraft,
    rows: &ValueRows,
) -> Read<ErrorSource> {
    let is_theory = draft.is_theory;
    let source = FinishingSource { name, draft, rows };
    let nuisance = match &source.draft.tie {
        Tie::Shared(nuisance) => Some(nuisance.clone()),
        Tie::Full if source.is_relative() || is_theory => Some(format!("{measurement_name}.{}", source.name)),
        _ => None,
    };
    let mut finished = match nuisance {
        Some(nuisance) => source.into_shared(nuisance)?,
        None => source.into_gaussian(reader)?,
    };
    // The settings decide what becomes of a theory error, so it keeps the role that it has as a Gaussian one.
    if is_theory {
        finished.theory = Some(finished.role);
        finished.role = Role::Rfit;
    }
    Ok(finished)
}

/// A draft, with all that is needed to check it and to speak of it.
struct FinishingSource<'a> {
    name: String,
    draft: SourceDraft,
    rows: &'a ValueRows,
}

impl FinishingSource<'_> {
    /// The errors that are not zero, each after the index of its value.
    fn given_errors(&self) -> impl Iterator<Item = (usize, &StatedError)> {
        self.draft.errors.iter().enumerate().filter(|(_, error)| !error.is_zero())
    }

    /// Whether the source has errors, and all of them are fractions of their values.
    fn is_relative(&self) -> bool {
        self.given_errors().next().is_some() && self.given_errors().all(|(_, error)| error.relative)
    }

    /// Where the error of one value is written.
    fn place(&self, index: usize) -> &Place {
        self.draft.place.as_ref().unwrap_or(&self.rows.kept[index].value.place)
    }

    /// What messages call the error of one value.
    fn describe(&self, index: usize) -> String {
        format!("the error {} of {}", quoted(&self.name), self.rows.quoted_name(index))
    }

    /// The problem that the error of one value has a `fault`.
    fn problem(&self, index: usize, fault: &str) -> Problem {
        self.place(index).problem(format!("{} {fault}", self.describe(index)))
    }

    /// Makes a source that a nuisance parameter drives. Its errors keep their signs.
    fn into_shared(self, nuisance: String) -> Read<ErrorSource> {
        let relative = self.is_relative();
        if let Some((index, _)) = self.given_errors().find(|(_, error)| error.relative != relative) {
            let problem = self.problem(index, "is relative, but that of another value is not");
            return Err(problem.help("a shared error either scales all its values or shifts them all"));
        }
        Ok(ErrorSource {
            name: self.name,
            plus: self.draft.errors.iter().map(|error| error.plus).collect(),
            minus: self.draft.errors.iter().map(|error| error.minus).collect(),
            role: Role::Shared { nuisance, relative },
            proportional: false,
            theory: None,
            is_projected: false,
            centred_range: None,
        })
    }

    /// Makes a source that adds to the covariance. Its errors become sizes, and their signs go into the
    /// correlation.
    fn into_gaussian(self, reader: &ConfigReader) -> Read<ErrorSource> {
        self.check_signs(reader)?;
        let proportional = self.is_relative();
        let errors: Vec<_> =
            self.draft.errors.iter().zip(&self.rows.kept).map(|(error, row)| row.absolute(error)).collect();
        let signs: Vec<_> =
            errors.iter().map(|error| if error.plus + error.minus < 0.0 { -1.0 } else { 1.0 }).collect();
        let correlation = match self.draft.tie {
            Tie::Full => Some(SourceCorrelation::Full { signs, place: self.place(0).clone() }),
            Tie::Matrix(mut correlation) => {
                for ((i, j), rho) in correlation.matrix.indexed_iter_mut() {
                    *rho *= signs[i] * signs[j];
                }
                Some(SourceCorrelation::Matrix(correlation))
            }
            Tie::Independent | Tie::Shared(_) => None,
        };
        Ok(ErrorSource {
            name: self.name,
            // Adding zero turns −0 into 0.
            plus: errors.iter().map(|error| error.reach().up + 0.0).collect(),
            minus: errors.iter().map(|error| error.reach().down + 0.0).collect(),
            role: Role::Gaussian(correlation),
            proportional,
            theory: None,
            is_projected: false,
            centred_range: None,
        })
    }

    /// Refuses a negative error whose sign can have no meaning, and notes one whose shifts go the same
    /// way.
    fn check_signs(&self, reader: &ConfigReader) -> Read<()> {
        for (index, error) in self.given_errors() {
            let is_negative = error.plus < 0.0 && error.minus < 0.0;
            if is_negative && !self.draft.is_tied() && !self.rows.kept[index].has_signed_errors {
                let help = "write its size; a sign has a meaning only in an error that is shared \
                            or has its own correlation";
                return Err(self.problem(index, "is negative").help(help));
            }
        }
        if let Some((index, _)) = self.given_errors().find(|(_, error)| error.plus * error.minus < 0.0) {
            let error = self.describe(index);
            let message =
                format!("both shifts in {error} go the same way, so the larger counts, on that side alone");
            let help = "list the error under `shared` to keep both shifts";
            reader.note(self.place(index).problem(message).help(help));
        }
        Ok(())
    }
}
