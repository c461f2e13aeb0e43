//! A config as plain data: includes merged, spellings read, shapes checked. Formulas are still text.
//!
//! Serialising leaves out places, so two configs that say the same serialise alike. Checkpoints name their
//! run by a digest of that text, so a new field must be skipped while it has its default, and none may move.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Place;
use super::correlation::{Correlation, SourceCorrelation};
use super::datum::Datum;
use super::method::Calibration;
use super::theory::{TheoryErrors, TheorySettings};
use crate::error::Problem;
use crate::warning::Code;

/// Everything that one analysis defines.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Config {
    /// The stem of the file's name, which names the output folders.
    #[serde(skip)]
    pub name: String,
    pub title: Option<String>,
    pub constants: IndexMap<String, Formula>,
    pub parameters: IndexMap<String, Parameter>,
    pub functions: IndexMap<String, Function>,
    pub quantities: IndexMap<String, Quantity>,
    pub measurements: IndexMap<String, Measurement>,
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub constraints: IndexMap<String, Formula>,
    pub scans: IndexMap<String, ScanSpec>,
    pub hypotheses: IndexMap<String, HypothesisSpec>,
    pub figures: IndexMap<String, FigureSpec>,
    pub projection: Option<ProjectionSpec>,
    pub settings: Settings,
    /// Warnings that reading raised, and that every result repeats.
    #[serde(skip)]
    pub warnings: Vec<(Code, Problem)>,
    /// Names that were refused for their spelling, so that the formulas which use them add no problems.
    #[serde(skip)]
    pub refused_names: Vec<String>,
    /// The file as a whole.
    #[serde(skip)]
    pub place: Place,
    #[serde(skip)]
    pub tuning: Tuning,
}

impl Config {
    pub fn has_theory_errors(&self) -> bool {
        self.measurements
            .values()
            .flat_map(|measurement| &measurement.errors)
            .any(|source| source.theory.is_some())
    }

    /// The length of each vector. Its elements are defined one by one, as `a[0]`, `a[1]` and so on.
    pub fn vectors(&self) -> IndexMap<&str, usize> {
        let names = || self.constants.keys().chain(self.parameters.keys()).chain(self.quantities.keys());
        let defines = |name: String| {
            self.constants.contains_key(&name)
                || self.parameters.contains_key(&name)
                || self.quantities.contains_key(&name)
        };
        let first = names().filter_map(|name| name.strip_suffix("[0]"));
        first.map(|name| (name, (0..).take_while(|k| defines(format!("{name}[{k}]"))).count())).collect()
    }
}

/// Numerical choices that only a fit can make. Workers are sent them, and so build the same model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// The level of the rule for the integrals of a formula, by its text.
    pub quadrature: IndexMap<String, u8>,
    /// For each constraint, the change that about one standard deviation makes.
    pub constraint_scales: IndexMap<String, f64>,
}

/// A formula, or a number that may be given as one. An infinite bound reads `inf` or `-inf`.
#[derive(Debug, Clone, Default, Serialize)]
#[serde(transparent)]
pub struct Formula {
    pub text: String,
    #[serde(skip)]
    pub place: Place,
}

impl Formula {
    /// A formula that comes from no file.
    pub fn new(text: impl ToString) -> Self {
        Self { text: text.to_string(), place: Place::default() }
    }
}

/// How a parameter or a quantity is shown, and the values that it spans.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Display {
    pub range: Option<[Formula; 2]>,
    /// Every spelling of degrees reads `deg` here.
    pub unit: Option<String>,
    pub periodic: bool,
    pub label: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Parameter {
    pub display: Display,
    pub start: Option<Formula>,
    pub fixed: Option<Formula>,
    #[serde(skip)]
    pub place: Place,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Function {
    /// Names in order, each with its default if it has one.
    pub arguments: Vec<(String, Option<Formula>)>,
    pub body: Formula,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Quantity {
    pub formula: Formula,
    pub display: Display,
}

/// Values that were measured together.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Measurement {
    pub source: Option<String>,
    pub label: Option<String>,
    pub values: Vec<Value>,
    /// Each source has an entry for every value: zero where it does not apply.
    pub errors: Vec<ErrorSource>,
    /// The correlation of the summed Gaussian errors. If given, no source has its own.
    pub total_correlation: Option<Correlation>,
    pub asymmetry: Asymmetry,
    /// Replace a covariance that is not positive definite by the nearest one that is.
    pub repair: bool,
    /// Leave out of χ² the directions in which the covariance vanishes.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub drop_null: bool,
    #[serde(skip)]
    pub layouts: Vec<Layout>,
    #[serde(skip)]
    pub place: Place,
}

/// How a table or a matrix was read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Layout {
    /// What was read, such as `correlation stat.csv`.
    pub name: String,
    /// Each column of a table with its role, or each row of a matrix with the name of its value.
    pub roles: Vec<[String; 2]>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Value {
    /// Unique within the measurement.
    pub name: String,
    pub label: Option<String>,
    pub prediction: Formula,
    /// The prediction that it came with, if `predicted_by` has changed that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaced: Option<Formula>,
    /// Names that the prediction may use for this value alone: the variables of a table's row.
    pub variables: Vec<(String, f64)>,
    pub datum: Datum,
    /// The unit of angle that was written after the value; the numbers are still in it.
    pub angle: Option<AngleUnit>,
    /// The period of its residual, in its own unit, if that was stated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub period: Option<f64>,
    /// The errors of those `variables` that were measured, upwards and downwards.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variable_errors: Vec<(String, [f64; 2])>,
    #[serde(skip)]
    pub place: Place,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum AngleUnit {
    Degrees,
    Radians,
}

/// One column of errors, or one row of a budget.
#[derive(Debug, Clone, Serialize)]
pub struct ErrorSource {
    pub name: String,
    /// Absolute, in the unit of each value. Never negative, unless the source is shared: there the
    /// value moves by `+plus` at +1σ and by `-minus` at −1σ.
    pub plus: Vec<f64>,
    pub minus: Vec<f64>,
    pub role: Role,
    /// It was given as a share of the measured values.
    #[serde(skip)]
    pub proportional: bool,
    /// For a theory error: its role if it is taken as Gaussian.
    #[serde(skip_serializing_if = "is_independent")]
    pub theory: Option<Role>,
}

fn is_independent(role: &Option<Role>) -> bool {
    matches!(role, None | Some(Role::Gaussian(None)))
}

impl ErrorSource {
    /// One with no correlation, and the same size on both sides.
    pub fn gaussian(name: &str, errors: Vec<f64>) -> Self {
        let (name, role) = (name.to_owned(), Role::Gaussian(None));
        Self { name, plus: errors.clone(), minus: errors, role, proportional: false, theory: None }
    }

    /// Keeps these rows alone.
    pub fn retain(&mut self, rows: &[usize]) {
        (self.plus, self.minus) = rows.iter().map(|&row| (self.plus[row], self.minus[row])).unzip();
        for role in self.theory.iter_mut().chain([&mut self.role]) {
            if let Role::Gaussian(Some(correlation)) = role {
                *correlation = correlation.select(rows);
            }
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub enum Role {
    /// Adds to the covariance; uncorrelated without a matrix.
    Gaussian(Option<SourceCorrelation>),
    /// A theory range.
    Rfit,
    /// A theory error that the fit leaves out.
    External,
    /// Driven by one nuisance parameter, common to all sources with this `nuisance`. If `relative`,
    /// `plus` and `minus` are fractions of the prediction.
    Shared { nuisance: String, relative: bool },
}

/// For each nuisance parameter among the `sources`, how far it shifts each value, as the mean of its two sides.
pub fn shared_shifts(sources: &[ErrorSource], values: &[&Value]) -> Vec<Vec<f64>> {
    let mut all = IndexMap::<_, Vec<f64>>::new();
    for source in sources {
        let Role::Shared { nuisance, relative } = &source.role else { continue };
        for (k, shift) in
            all.entry(nuisance).or_insert_with(|| vec![0.0; values.len()]).iter_mut().enumerate()
        {
            *shift += 0.5
                * (source.plus[k] + source.minus[k])
                * if *relative { values[k].datum.central() } else { 1.0 };
        }
    }
    all.into_values().collect()
}

/// How the width passes from one side of an asymmetric error to the other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub enum Asymmetry {
    #[default]
    Split,
    Barlow,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct ScanSpec {
    /// One or two, with different names.
    pub axes: Vec<AxisSpec>,
    /// Each in (0, 1); empty for the default.
    pub levels: Vec<f64>,
    pub calibration: Calibration,
    /// The Monte Carlo error wanted on each edge, in the scanned name's unit; positive.
    pub precision: Option<f64>,
    /// CLs: the value of the scanned name that means no signal.
    pub background: Option<Formula>,
    /// Also give the Bayesian upper limit with a flat prior, at this credibility; in (0, 1).
    pub flat_prior: Option<f64>,
    /// Use these measurements alone.
    pub only: Option<Vec<String>>,
    /// Leave these measurements out.
    pub drop: Vec<String>,
    /// In place of the setting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theory_errors: Option<TheoryErrors>,
    /// What legends call this scan.
    pub label: Option<String>,
    #[serde(skip)]
    pub place: Place,
}

impl ScanSpec {
    /// Whether `only` and `drop` leave it this measurement.
    pub fn uses(&self, measurement: &str) -> bool {
        let holds = |names: &Vec<String>| names.iter().any(|name| name == measurement);
        self.only.as_ref().is_none_or(holds) && !holds(&self.drop)
    }
}

/// Either `at`, or any of `range` and `points`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct AxisSpec {
    pub name: Formula,
    pub range: Option<[Formula; 2]>,
    /// At least 2.
    pub points: Option<usize>,
    /// Not empty.
    pub at: Option<Vec<Formula>>,
}

impl AxisSpec {
    /// How many points it has, in a scan of so many `axes`.
    pub fn size(&self, axes: usize) -> usize {
        self.at.as_ref().map(Vec::len).or(self.points).unwrap_or(if axes == 1 { 201 } else { 81 })
    }
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct HypothesisSpec {
    /// The parameters of interest and their tested values; not empty.
    pub fix: Vec<(Formula, Formula)>,
    pub calibration: Calibration,
    /// The Monte Carlo error wanted on the significance, in σ; positive.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub precision: Option<f64>,
    #[serde(skip)]
    pub place: Place,
}

/// Several of the config's scans in one picture.
#[derive(Debug, Clone, Default, Serialize)]
pub struct FigureSpec {
    /// Names of scans of the config, all over the same names.
    pub scans: Vec<String>,
    /// Compare the scans' intervals as bars, in place of their curves.
    pub intervals: bool,
    pub log: bool,
    /// The corners of a closed outline in the plane, evaluated at the best fit.
    pub outline: Vec<[Formula; 2]>,
    /// A label for each corner's angle, or none at all.
    pub angles: Vec<String>,
    /// Reference points by their labels, each with a coordinate for every scanned name.
    pub marks: IndexMap<String, Vec<Formula>>,
}

/// What more data would bring: every value is replaced by its prediction, and errors are scaled.
#[derive(Debug, Clone, Default, Serialize)]
pub struct ProjectionSpec {
    /// Fixed while the other parameters are fitted to today's data; empty for the best fit.
    pub at: Vec<(Formula, Formula)>,
    /// The factor on the size of the data set; positive.
    pub luminosity: Option<f64>,
    /// Factors on errors, keyed by `source`, `measurement` or `measurement.source`.
    pub scale: Vec<(Formula, Formula)>,
    #[serde(skip)]
    pub place: Place,
}

#[derive(Debug, Clone, Serialize)]
pub struct Settings {
    pub seed: u64,
    /// Local minima up to this Δχ² count as solutions; positive.
    pub solution_window: f64,
    /// Multiplies the number of random starts of every search; at least 1.
    pub effort: usize,
    /// Add Rfit errors in quadrature like any other.
    pub gaussian_theory: bool,
    /// The experiment's label, in a corner of every figure.
    pub experiment: Option<String>,
    #[serde(flatten)]
    pub theory: TheorySettings,
}

impl Settings {
    pub fn theory_errors(&self) -> TheoryErrors {
        self.theory.theory_errors.unwrap_or(if self.gaussian_theory {
            TheoryErrors::Gaussian
        } else {
            TheoryErrors::Rfit
        })
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 1,
            solution_window: 25.0,
            effort: 1,
            gaussian_theory: false,
            experiment: None,
            theory: TheorySettings::default(),
        }
    }
}

/// Changes to a config that flags or callers ask for, without editing its file. Start from `default()`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Edits {
    /// Library names or files to include as well.
    pub add: Vec<String>,
    /// Measurements to leave out.
    pub drop: Vec<String>,
    /// If not empty, the only measurements to use.
    pub only: Vec<String>,
    /// Parameters to fix, or constants to replace, with the value as a formula.
    pub set: Vec<(String, String)>,
    /// Whether to treat theory ranges as Gaussian errors.
    pub gaussian_theory: bool,
    /// How to treat theory errors: `rfit`, `gaussian`, `nuisance`, `adaptive` or `external`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theory_errors: Option<String>,
    /// The shape that several theory biases lie in: `ball` or `cube`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theory_volume: Option<String>,
    /// How many times its error a theory bias may be.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub theory_range: Option<f64>,
    /// The seed of the searches and of all toys.
    pub seed: Option<u64>,
    /// A factor on the number of random starts.
    pub effort: Option<usize>,
    /// Whether to replace every measured value by its prediction. The next three imply this.
    pub asimov: bool,
    /// Names to fix when making those predictions, with the value as a formula.
    pub asimov_at: Vec<(String, String)>,
    /// The factor on the size of the data set.
    pub luminosity: Option<f64>,
    /// Factors on errors, keyed by `source`, `measurement` or `measurement.source`.
    pub scale: Vec<(String, String)>,
}

/// All that is needed to read a config again with no file system.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    /// The key in `files` of the config itself.
    pub root: String,
    /// The decoded text of every file that was read, library entries too.
    pub files: IndexMap<String, String>,
    pub edits: Edits,
}
