//! What vouches for the numbers of a result.

use flavfit_input::config::Method;
use flavfit_input::results::CalibrationKind;

#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// Wilks' theorem is provably exact.
    Exact,
    /// Toys agree with Wilks' theorem.
    Checked,
    /// The numbers are those of toys.
    Toys,
    /// No toys vouch for the numbers, for this reason.
    Asymptotic(String),
}

impl Verdict {
    /// The verdict on a `method` that the user chose.
    pub fn of_method(method: Method) -> Self {
        if method.uses_toys() {
            Self::Toys
        } else {
            Self::Asymptotic(format!("`method: {}` runs no toys", method.word()))
        }
    }

    /// The method whose numbers are given, when this one was `asked` for.
    pub fn method_given(&self, asked: Method) -> Method {
        match (asked, self) {
            (Method::Auto, Self::Toys) => Method::Plugin,
            (Method::Auto, _) => Method::Wilks,
            _ => asked,
        }
    }

    /// The fields `calibration` and `calibration_reason` of a record.
    pub fn into_fields(self) -> (Option<CalibrationKind>, Option<String>) {
        match self {
            Self::Exact => (Some(CalibrationKind::Exact), None),
            Self::Checked => (Some(CalibrationKind::Checked), None),
            Self::Toys => (Some(CalibrationKind::Toys), None),
            Self::Asymptotic(reason) => (Some(CalibrationKind::Asymptotic), Some(reason)),
        }
    }
}
