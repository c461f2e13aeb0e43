//! What a config asks for, as plain data. The rule of `data.rs` on serialising holds here too.

use indexmap::IndexMap;
use serde::Serialize;

use super::method::{Calibration, Method};
use super::place::{Formula, Place};
use super::style::Style;
use super::theory::TheoryErrors;

/// The points of a curve that names no number.
const DEFAULT_CURVE_POINTS: usize = 201;
/// The points along each axis of a plane that names no number. A plane costs their square.
const DEFAULT_PLANE_POINTS: usize = 81;

/// The request for a 1−CL curve, or for confidence regions in a plane.
#[derive(Debug, Clone, Default, Serialize)]
pub struct ScanSpec {
    /// One or two axes, with different names.
    pub axes: Vec<AxisSpec>,
    /// The confidence levels, each in (0, 1); empty for the default.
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
    /// The treatment of theory errors, in place of the setting.
    pub theory_errors: Option<TheoryErrors>,
    /// What legends call this scan.
    pub label: Option<String>,
    #[serde(skip)]
    pub place: Place,
}

impl ScanSpec {
    /// A scan with no keys yet, which has this `method` unless it names another.
    pub fn blank(method: Method) -> Self {
        Self { calibration: Calibration::by_default(method), ..Self::default() }
    }

    /// Whether `only` and `drop` leave it this measurement.
    pub fn uses(&self, measurement: &str) -> bool {
        let holds = |names: &Vec<String>| names.iter().any(|name| name == measurement);
        self.only.as_ref().is_none_or(holds) && !holds(&self.drop)
    }
}

/// One axis of a scan. It has either `at`, or any of `range` and `points`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct AxisSpec {
    /// The parameter or the quantity that is scanned.
    pub name: Formula,
    pub range: Option<[Formula; 2]>,
    /// The number of points, ends included; at least 2.
    pub points: Option<usize>,
    /// The values to visit; never an empty list.
    pub at: Option<Vec<Formula>>,
}

impl AxisSpec {
    /// How many points it has, in a scan of so many `axes`.
    pub fn size(&self, axes: usize) -> usize {
        let default = if axes == 1 { DEFAULT_CURVE_POINTS } else { DEFAULT_PLANE_POINTS };
        self.at.as_ref().map(Vec::len).or(self.points).unwrap_or(default)
    }
}

/// The request to test some values against the best fit.
#[derive(Debug, Clone, Default, Serialize)]
pub struct HypothesisSpec {
    /// The parameters of interest and their tested values; not empty.
    pub fix: Vec<(Formula, Formula)>,
    pub calibration: Calibration,
    /// The Monte Carlo error wanted on the significance, in σ; positive.
    pub precision: Option<f64>,
    #[serde(skip)]
    pub place: Place,
}

impl HypothesisSpec {
    /// A hypothesis with no keys yet, which has this `method` unless it names another.
    pub fn blank(method: Method) -> Self {
        Self { calibration: Calibration::by_default(method), ..Self::default() }
    }
}

/// Several of the config's scans in one picture.
#[derive(Debug, Clone, Default, Serialize)]
pub struct FigureSpec {
    /// Names of scans of the config, all over the same names.
    pub scans: Vec<String>,
    /// Compare the scans' intervals as bars, in place of their curves.
    pub intervals: bool,
    /// Whether 1−CL is on a logarithmic axis.
    pub log: bool,
    /// The corners of a closed outline in the plane, evaluated at the best fit.
    pub outline: Vec<[Formula; 2]>,
    /// A label for each corner's angle, or none at all.
    pub angles: Vec<String>,
    /// Reference points by their labels, each with a coordinate for every scanned name.
    pub marks: IndexMap<String, Vec<Formula>>,
    #[serde(skip)]
    pub style: Style,
}

/// A function of one variable, with its profile intervals.
#[derive(Debug, Clone, Default)]
pub struct BandSpec {
    pub formula: Formula,
    /// The name of the variable.
    pub over: String,
    pub range: [Formula; 2],
    pub points: usize,
    pub levels: Vec<f64>,
    pub label: Option<String>,
}

/// What more data would bring: every value is replaced by its prediction, and errors are scaled.
#[derive(Debug, Clone, Default, Serialize)]
pub struct ProjectionSpec {
    /// The values that are held while the other parameters are fitted to today's data; empty for the best fit.
    pub at: Vec<(Formula, Formula)>,
    /// The factor on the size of the data set; positive.
    pub luminosity: Option<f64>,
    /// Patterns for the measurements that the luminosity applies to; empty for all.
    pub luminosity_of: Vec<Formula>,
    /// Factors on errors, keyed by `source`, `measurement` or `measurement.source`.
    pub scale: Vec<(Formula, Formula)>,
    #[serde(skip)]
    pub place: Place,
}
