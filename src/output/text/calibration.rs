//! The words that say how a result's p-values were found, and what vouches for them.

use flavfit_input::config::{Method, TheoryErrors, ToyFits};
use flavfit_input::results::{CalibrationKind, Hypothesis, Prediction, Scan, ToySummary};

use super::Text;

/// How the p-values of one result came about.
pub struct Provenance<'r> {
    method: Method,
    /// What vouches for them, if `auto` chose the method. A method that the user chose needs no such word.
    kind: Option<CalibrationKind>,
    reason: Option<&'r str>,
    toys: Option<&'r ToySummary>,
    theory_errors: Option<TheoryErrors>,
}

/// A result whose p-values come from one method.
pub trait Calibrated {
    fn provenance(&self) -> Provenance<'_>;

    /// The name of the method, or of the treatment of theory errors that takes its place, for a table or a legend. Local
    /// toy fits get a mention, and so does whatever vouches for a choice of `auto`.
    fn calibration(&self) -> Text {
        let Provenance { method, kind, toys, theory_errors, .. } = self.provenance();
        let title = match theory_errors {
            Some(treatment) if treatment.has_own_p_value() => treatment.title(),
            _ => method.title(),
        };
        match kind {
            Some(CalibrationKind::Toys) => "Toys".into(),
            Some(kind) => format!("{title} ({})", kind.word()).into(),
            None if toys.is_some_and(|toys| toys.toy_fits == ToyFits::Local) => {
                format!("{title} (local fits)").into()
            }
            None => title.into(),
        }
    }

    /// The sentence that says why `auto` has left the result that is called `name` unchecked, if it has.
    fn caveat(&self, name: &str) -> Option<Text> {
        let Provenance { kind, reason, .. } = self.provenance();
        Some(format!("{name} is asymptotic: {}.", kind.and(reason)?).into())
    }

    /// The toys that the request asked for, and that figures therefore show one by one.
    fn requested_toys(&self) -> Option<&ToySummary> {
        let Provenance { kind, toys, .. } = self.provenance();
        if kind.is_none() { toys } else { None }
    }
}

impl Calibrated for Scan {
    fn provenance(&self) -> Provenance<'_> {
        Provenance {
            method: self.method,
            kind: if self.automatic { self.calibration } else { None },
            reason: self.calibration_reason.as_deref(),
            toys: self.toys.as_ref(),
            theory_errors: self.theory_errors,
        }
    }
}

impl Calibrated for Hypothesis {
    fn provenance(&self) -> Provenance<'_> {
        Provenance {
            method: self.method,
            kind: if self.automatic { self.calibration } else { None },
            reason: self.calibration_reason.as_deref(),
            toys: self.toys.as_ref(),
            theory_errors: self.theory_errors,
        }
    }
}

impl Calibrated for Prediction {
    fn provenance(&self) -> Provenance<'_> {
        Provenance {
            method: self.method,
            kind: if self.automatic { self.calibration } else { None },
            reason: self.calibration_reason.as_deref(),
            toys: None,
            theory_errors: self.theory_errors,
        }
    }
}
