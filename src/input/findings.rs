//! What reading a config finds beside outright errors.

use crate::error::Problem;
use crate::warning::{Code, Warnings};

/// The remarks on a config, by what becomes of them.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Findings {
    /// Input that could mean two things, of which the one that would be fitted may give a wrong number. Each is an
    /// error whose help names the key that settles it.
    ///
    /// The config of a stored run is the exception. It cannot be edited, and its toys must not be lost, so its doubts
    /// are warnings.
    pub doubts: Vec<(Code, Problem)>,
    /// Input that has one meaning, but should be compared with its source.
    pub warnings: Vec<(Code, Problem)>,
    /// Choices that need no action.
    pub notes: Vec<Problem>,
}

impl Findings {
    pub fn doubt(&mut self, code: Code, problem: Problem) {
        self.doubts.push((code, problem));
    }

    pub fn warn(&mut self, code: Code, problem: Problem) {
        self.warnings.push((code, problem));
    }

    pub fn note(&mut self, problem: Problem) {
        self.notes.push(problem);
    }

    pub fn append(&mut self, others: Self) {
        self.doubts.extend(others.doubts);
        self.warnings.extend(others.warnings);
        self.notes.extend(others.notes);
    }

    /// The doubts as errors.
    pub fn refusals(&self) -> Vec<Problem> {
        self.doubts.iter().map(|(_, problem)| problem.clone()).collect()
    }

    /// Enters all findings among the `warnings` of a result.
    pub fn add_to(&self, warnings: &mut Warnings) {
        for (code, problem) in self.doubts.iter().chain(&self.warnings) {
            warnings.add(*code, problem.one_line());
        }
        for note in &self.notes {
            warnings.note(note.one_line());
        }
    }
}
