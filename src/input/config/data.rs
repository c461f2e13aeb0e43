//! A config as plain data: includes merged, spellings read, shapes checked. Formulas are still text.
//!
//! A config is serialised only to tell whether two runs are the same, and that text is never stored. A field is
//! skipped if it cannot change a toy, as a place or a style cannot. Any other must be serialised, in any layout.

use std::any::Any;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Place;
use super::averaged::AveragedValues;
use super::correlation::{Correlation, SourceCorrelation};
use super::datum::Datum;
use super::events::{Events, Template};
use super::kind_data::KindData;
use super::method::Method;
use super::place::Formula;
use super::specs::{BandSpec, FigureSpec, HypothesisSpec, ProjectionSpec, ScanSpec};
use super::style::Style;
use super::theory::{TheoryErrors, TheorySettings};
use crate::findings::Findings;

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
    pub templates: IndexMap<String, Template>,
    pub measurements: IndexMap<String, Measurement>,
    pub constraints: IndexMap<String, Formula>,
    pub scans: IndexMap<String, ScanSpec>,
    pub hypotheses: IndexMap<String, HypothesisSpec>,
    #[serde(skip)]
    pub bands: IndexMap<String, BandSpec>,
    pub figures: IndexMap<String, FigureSpec>,
    #[serde(skip)]
    pub styles: IndexMap<String, Style>,
    /// The averages by the formula that they measure, under `scale_factor: pdg`.
    #[serde(skip)]
    pub averages: IndexMap<String, Average>,
    /// The values of those averages as they were read, from which a subset gets its own scale factors.
    #[serde(skip)]
    pub averaged: IndexMap<String, AveragedValues>,
    pub projection: Option<ProjectionSpec>,
    pub settings: Settings,
    /// The remarks on the input, which every result repeats.
    #[serde(skip)]
    pub findings: Findings,
    /// Names that were refused for their spelling, so that the formulas which use them add no problems.
    #[serde(skip)]
    pub refused_names: Vec<String>,
    /// The place of the file as a whole.
    #[serde(skip)]
    pub place: Place,
    #[serde(skip)]
    pub tuning: Tuning,
}

impl Config {
    /// Whether any measurement has a theory error.
    pub fn has_theory_errors(&self) -> bool {
        self.measurements
            .values()
            .flat_map(|measurement| &measurement.errors)
            .any(|source| source.theory.is_some())
    }

    /// Whether a name is that of a parameter, a constant or a quantity.
    pub fn defines(&self, name: &str) -> bool {
        self.parameters.contains_key(name)
            || self.constants.contains_key(name)
            || self.quantities.contains_key(name)
    }

    /// The length of each vector. Its elements are defined one by one, as `a[0]`, `a[1]` and so on.
    pub fn vectors(&self) -> IndexMap<&str, usize> {
        let length =
            |vector: &str| (0..).take_while(|index| self.defines(&format!("{vector}[{index}]"))).count();
        let names = self.constants.keys().chain(self.parameters.keys()).chain(self.quantities.keys());
        let vectors = names.filter_map(|name| name.strip_suffix("[0]"));
        vectors.map(|vector| (vector, length(vector))).collect()
    }
}

/// Numerical choices that only a fit can make. Workers are sent them, and so build the same model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// The rule of each integral, by a name that holds the text of its formula.
    pub quadrature: IndexMap<String, QuadratureRule>,
    /// The change in each constraint that about one standard deviation of the parameters makes.
    pub constraint_scales: IndexMap<String, f64>,
}

/// How the range of an integral is divided into panels. By default it is one panel.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct QuadratureRule {
    /// Whether the range is first cut into pieces, at the places where its formula may change quickly.
    pub is_cut_at_landmarks: bool,
    /// The rising cuts between the panels of each piece.
    cuts: Vec<Vec<f64>>,
    /// The cut at which the rule ends, for each infinite piece that has been looked at. It is none if the whole tail
    /// is needed, and the lowest of all numbers if nothing is.
    pub ends: IndexMap<usize, Option<f64>>,
}

impl QuadratureRule {
    /// The rule with one panel for each piece.
    pub fn cut_at_landmarks() -> Self {
        Self { is_cut_at_landmarks: true, ..Self::default() }
    }

    pub fn cuts_of(&self, piece: usize) -> &[f64] {
        self.cuts.get(piece).map_or(&[], Vec::as_slice)
    }

    /// Whether the rule has nodes in the panel of a `piece` that begins at `low`.
    pub fn reaches(&self, piece: usize, low: f64) -> bool {
        self.ends.get(&piece).copied().flatten().is_none_or(|end| low.max(f64::MIN) < end)
    }

    pub fn add_cut(&mut self, piece: usize, cut: f64) {
        self.cuts.resize(self.cuts.len().max(piece + 1), Vec::new());
        let cuts = &mut self.cuts[piece];
        cuts.insert(cuts.partition_point(|other| *other < cut), cut);
    }
}

/// How a parameter or a quantity is shown, and the values that it spans.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Display {
    pub range: Option<[Formula; 2]>,
    /// The unit, in which every spelling of degrees reads `deg`.
    pub unit: Option<String>,
    pub periodic: bool,
    pub label: Option<String>,
}

/// A number that the fit varies, unless it is fixed.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Parameter {
    pub display: Display,
    pub start: Option<Formula>,
    pub fixed: Option<Formula>,
    #[serde(skip)]
    pub place: Place,
}

/// A formula with arguments, which other formulas call.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Function {
    /// The names of the arguments in order, each with its default if it has one.
    pub arguments: Vec<(String, Option<Formula>)>,
    pub body: Formula,
}

/// A named formula of the parameters.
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
    /// The sources of error. Each has an entry for every value, which is zero where it does not apply.
    pub errors: Vec<ErrorSource>,
    /// The correlation of the summed Gaussian errors. If given, no source has its own.
    pub total_correlation: Option<Correlation>,
    pub asymmetry: Asymmetry,
    pub repair: Repair,
    /// Patterns for the errors that are said not to grow with the true value, though they look like shares of the measured one.
    #[serde(skip)]
    pub absolute_errors: Vec<String>,
    /// The unbinned events, if it has any. The values are then the sizes of their samples.
    pub events: Option<Box<Events>>,
    /// What its kind of term needs beside the values. For a workspace that is the model of its bins.
    pub kind_data: Option<Arc<dyn KindData>>,
    #[serde(skip)]
    pub layouts: Vec<Layout>,
    #[serde(skip)]
    pub place: Place,
}

impl Measurement {
    /// The data of its kind, if they are of the type `T`.
    pub fn data_of_kind<T: KindData>(&self) -> Option<Arc<T>> {
        let data: Arc<dyn Any + Send + Sync> = self.kind_data.clone()?;
        data.downcast().ok()
    }

    /// The name and the correlation of each Gaussian source that has one.
    pub fn correlated_sources(&self) -> Vec<(&str, &SourceCorrelation)> {
        let mut correlated = Vec::new();
        for source in &self.errors {
            if let Role::Gaussian(Some(correlation)) = &source.role {
                correlated.push((source.name.as_str(), correlation));
            }
        }
        correlated
    }
}

/// What is done with a covariance that is not positive definite.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub enum Repair {
    #[default]
    None,
    /// It is replaced by the nearest one that is.
    Nearest,
    /// The directions in which it vanishes are left out of χ².
    DropNull,
    /// It is used as it stands if it is positive definite, however nearly singular.
    Keep,
}

/// How a table or a matrix was read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Layout {
    /// What was read, such as `correlation stat.csv`.
    pub name: String,
    /// The columns of a table, each with its role, or each row of a matrix with the name of its value.
    pub roles: Vec<[String; 2]>,
}

/// One measured value, with the formula that predicts it.
#[derive(Debug, Clone, Serialize)]
pub struct Value {
    /// A name that is unique within the measurement.
    pub name: String,
    pub label: Option<String>,
    pub prediction: Formula,
    /// The prediction that it came with, if `predicted_by` has changed that.
    pub replaced: Option<Formula>,
    /// Names that the prediction may use for this value alone: the variables of a table's row.
    pub variables: Vec<(String, f64)>,
    pub datum: Datum,
    /// The unit of angle that was written after the value; the numbers are still in it.
    pub angle: Option<AngleUnit>,
    /// The unit of angle that its file names. That converts nothing, but must agree with the prediction.
    #[serde(skip)]
    pub angle_in_file: Option<AngleUnit>,
    /// The period of its residual, in its own unit, if that was stated.
    pub period: Option<f64>,
    /// The errors of those `variables` that were measured, upwards and downwards.
    pub variable_errors: Vec<(String, [f64; 2])>,
    /// Where a published table puts it: the variable's name, and the centre and the edges of its bin.
    #[serde(skip)]
    pub abscissa: Option<Box<(String, [f64; 3])>>,
    #[serde(skip)]
    pub place: Place,
}

impl Value {
    /// The number that its row gives the variable `name`, if it gives one.
    pub fn variable(&self, name: &str) -> Option<f64> {
        self.variables.iter().find(|(variable, _)| variable == name).map(|&(_, number)| number)
    }
}

/// The unit in which a measured angle was written.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub enum AngleUnit {
    Degrees,
    Radians,
    /// Only a file may say this, which converts nothing.
    Milliradians,
}

/// One column of errors, or one row of a budget.
#[derive(Debug, Clone, Serialize)]
pub struct ErrorSource {
    pub name: String,
    /// The upward error of each value, in its unit. It is never negative, unless the source is shared: there the
    /// value moves by `+plus` at +1σ and by `-minus` at −1σ.
    pub plus: Vec<f64>,
    /// The downward error of each value.
    pub minus: Vec<f64>,
    pub role: Role,
    /// Whether it was given as a share of the measured values.
    #[serde(skip)]
    pub proportional: bool,
    /// The role of a theory error if it is taken as Gaussian. Any other error has none.
    pub theory: Option<Role>,
    /// Whether its values are Asimov data.
    #[serde(skip)]
    pub is_projected: bool,
    /// The range of its bias in units of its size, if the fit takes it as a symmetric error about the middle of that.
    #[serde(skip)]
    pub centred_range: Option<f64>,
}

impl ErrorSource {
    /// A source with no correlation, and the same size on both sides.
    pub fn gaussian(name: &str, errors: Vec<f64>) -> Self {
        Self {
            name: name.to_owned(),
            plus: errors.clone(),
            minus: errors,
            role: Role::Gaussian(None),
            proportional: false,
            theory: None,
            is_projected: false,
            centred_range: None,
        }
    }

    /// The downward and the upward error of a `row`, as the fit takes them.
    pub fn fitted_sides(&self, row: usize) -> [f64; 2] {
        let [minus, plus] = [self.minus[row], self.plus[row]];
        if self.centred_range.is_some() { [0.5 * (minus + plus); 2] } else { [minus, plus] }
    }

    /// How far above the value of a `row` the fit takes the middle of this error to lie.
    pub fn fitted_offset(&self, row: usize) -> f64 {
        self.centred_range.map_or(0.0, |range| range * 0.5 * (self.plus[row] - self.minus[row]))
    }

    /// Keeps these rows alone.
    pub fn retain(&mut self, rows: &[usize]) {
        self.plus = rows.iter().map(|&row| self.plus[row]).collect();
        self.minus = rows.iter().map(|&row| self.minus[row]).collect();
        for role in self.theory.iter_mut().chain([&mut self.role]) {
            if let Role::Gaussian(Some(correlation)) = role {
                *correlation = correlation.select(rows);
            }
        }
    }
}

/// How a source of error enters the fit.
#[derive(Debug, Clone, Serialize)]
pub enum Role {
    /// An error that adds to the covariance. It is uncorrelated unless it has a matrix.
    Gaussian(Option<SourceCorrelation>),
    /// A theory range.
    Rfit,
    /// A theory error that the fit leaves out.
    External,
    /// An error that one nuisance parameter drives, common to all sources with this `nuisance`. If `relative`,
    /// `plus` and `minus` are fractions of the prediction.
    Shared { nuisance: String, relative: bool },
}

/// How far each nuisance parameter among the `sources` shifts each of the `values`, as the mean of its two sides.
pub fn shared_shifts(sources: &[ErrorSource], values: &[&Value]) -> Vec<Vec<f64>> {
    let mut shifts_by_nuisance = IndexMap::<_, Vec<f64>>::new();
    for source in sources {
        let Role::Shared { nuisance, relative } = &source.role else { continue };
        let shifts = shifts_by_nuisance.entry(nuisance).or_insert_with(|| vec![0.0; values.len()]);
        for (row, shift) in shifts.iter_mut().enumerate() {
            let unit = if *relative { values[row].datum.central() } else { 1.0 };
            *shift += 0.5 * (source.plus[row] + source.minus[row]) * unit;
        }
    }
    shifts_by_nuisance.into_values().collect()
}

/// How the width passes from one side of an asymmetric error to the other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub enum Asymmetry {
    #[default]
    Split,
    Barlow,
}

/// The choices that hold for a whole analysis.
#[derive(Debug, Clone, Serialize)]
pub struct Settings {
    pub seed: u64,
    /// The method of every request that names none.
    pub method: Method,
    /// Local minima up to this Δχ² count as solutions; positive.
    pub solution_window: f64,
    /// Multiplies the number of random starts of every search; at least 1.
    pub effort: usize,
    /// The experiment's label, in a corner of every figure.
    pub experiment: Option<String>,
    /// Whether toys may shift a likelihood curve or map.
    pub approximate_toys: bool,
    /// Whether averages get the PDG's scale factor. The errors that it changes name the run.
    #[serde(skip)]
    pub scale_factor: bool,
    #[serde(skip)]
    pub style: Style,
    pub theory: TheorySettings,
}

impl Settings {
    /// The treatment of theory errors that is in force.
    pub fn theory_errors(&self) -> TheoryErrors {
        self.theory.theory_errors.unwrap_or_default()
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            seed: 1,
            method: Method::Auto,
            solution_window: 25.0,
            effort: 1,
            experiment: None,
            scale_factor: false,
            approximate_toys: false,
            style: Style::default(),
            theory: TheorySettings::default(),
        }
    }
}

/// The PDG's average of the independent measurements of one thing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Average {
    /// The weighted mean.
    pub mean: f64,
    /// The error of the mean, before scaling.
    pub error: f64,
    /// √(χ²/(m − 1)) of the m values that count. Errors were multiplied by it if it is over 1.
    pub scale_factor: f64,
    /// The χ² of the values that count, before scaling.
    pub chi2: f64,
    /// How many values were averaged.
    pub values: usize,
    /// The measurement and the name of each value that is too imprecise to count in χ².
    pub left_out: Vec<[String; 2]>,
}
