# Generated from the Rust types of the record. Do not edit, but run `python python/generate_record.py`.
"""The parts of a `Result`, under the names that its JSON file gives them.

Lists of numbers are numpy arrays, with NaN for a missing entry. Numbers are in the config's units.
"""

from __future__ import annotations

from typing import Any

from ._parts import Counts as Counts
from ._parts import Flags as Flags
from ._parts import Floats as Floats
from ._parts import Words as Words
from ._parts import _on_grid, _Part


class Average(_Part):
    """The PDG's average of the independent measurements of one thing."""

    mean: float
    """The weighted mean."""
    error: float
    """The error of the mean, before scaling."""
    scale_factor: float
    """√(χ²/(m − 1)) of the m values that count. Errors were multiplied by it if it is over 1."""
    chi2: float
    """The χ² of the values that count, before scaling."""
    values: int
    """How many values were averaged."""
    left_out: list[list[str]]
    """The measurement and the name of each value that is too imprecise to count in χ²."""


class Band(_Part):
    """A function of one variable, with its profile intervals."""

    formula: str
    """The formula of the function."""
    over: str
    """The name of the function's variable."""
    label: str | None
    """A TeX-style label."""
    at: Floats
    """The values of the variable."""
    central: Floats
    """The function at the best fit; none where it is undefined or undetermined."""
    levels: Floats
    """The confidence levels."""
    low: list[Floats]
    """The lower edge for each level and each point; none where there is no edge."""
    high: list[Floats]
    """The upper edge for each level and each point; none where there is no edge."""


class BinnedGoodness(_Part):
    """Pearson's test of binned events, with sparse bins joined."""

    chi2: float
    """Pearson's χ²."""
    bins: int
    """The number of bins after joining."""
    p_value: Floats
    """The bounds on the p-value after an unbinned fit (Chernoff and Lehmann): with every parameter
    counted, and with none.
    """


class Budget(_Part):
    """The parts of a linearised error, which add in quadrature to the total."""

    value: float
    """The value at the best fit."""
    total: float
    """The linearised error."""
    by_source: dict[str, float]
    """The parts by error source. A negative part takes variance away."""
    by_measurement: dict[str, float]
    """The parts by measurement or shared systematic."""
    parabolic: bool
    """Whether the profile is near enough to a parabola for the total to be the error."""


class Chi2Share(_Part):
    """One measurement's part of χ²."""

    name: str
    """The measurement, or the shared systematic."""
    values: int
    """How many values the measurement holds."""
    chi2: float
    """The measurement's χ² at the best fit."""


class Closure(_Part):
    """How well fits of simulated data sets return the truth."""

    experiments: int
    """The data sets that were drawn."""
    failed: int
    """The data sets that could not be fitted, and do not count."""
    names: dict[str, Recovery]
    """The results for each name."""


class Comparison(_Part):
    """How well two sets of measurements agree."""

    first: list[str]
    """The measurements of one set."""
    second: list[str]
    """The measurements of the other set."""
    chi2: Floats
    """The lowest χ² of the first set, of the second, and of both together."""
    delta_chi2: float
    """The rise of χ² when both sets must have the same parameters."""
    dof: int
    """The number of combinations of parameters that both sets determine."""
    p_value: float | None
    """The p-value by Wilks' theorem; none with no degree of freedom."""
    sigma: float | None
    """The two-sided significance of `p_value`."""
    toys: ToyPValue | None
    """The p-value by toys, if that was asked for."""


class Contour(_Part):
    """A confidence region in a plane."""

    level: float
    """The confidence level."""
    polygons: list[Floats]
    """Closed outlines with the region on their left: anticlockwise round pieces, clockwise round holes."""
    at_limit: bool
    """Whether the border of the scan, or a bound, cuts the region."""
    inner: list[Floats]
    """The outlines of the region when it shrinks by its Monte Carlo error; empty without toys."""
    outer: list[Floats]
    """The outlines of the region when it grows by its Monte Carlo error; empty without toys."""
    extent_errors: Floats | None
    """The Monte Carlo error of how far the region reaches along each axis, at its less certain end; none
    without toys.
    """


class Correlations(_Part):
    """A correlation matrix with the names of its rows."""

    names: list[str]
    """The parameters, in order."""
    matrix: Floats
    """The matrix, row by row."""
    errors: Floats
    """The curvature error of each parameter, which turns the matrix into a covariance."""


class Coverage(_Part):
    """How often one method's intervals hold one true point."""

    over: list[str]
    """The names whose interval is tested."""
    truth: dict[str, float]
    """The true values that were named."""
    method: str
    """The method that made the intervals. The choices are `auto`, `wilks`, `plugin`, `berger_boos`, `cls`,
    `asymptotic_cls`.
    """
    experiments: int
    """The data sets that were drawn."""
    failed: int
    """The data sets whose fits failed, and which do not count."""
    levels: Floats
    """The nominal levels."""
    coverage: Floats
    """The share of intervals that hold the truth, at each level."""
    coverage_error: Floats
    """The binomial error of each share."""


class Curve(_Part):
    """A Wilks profile on uneven points, dense where it bends."""

    at: Floats
    """Rising values of the scanned name."""
    delta_chi2: Floats
    """Δχ² at each of those values; none where it is unreachable or the fit failed."""
    p_value: Floats
    """1−CL at each of those values, if `auto` took the numbers from toys."""


class Diagnostics(_Part):
    """What drives a fit, and which input is in tension."""

    leave_one_out: list[LeaveOneOut]
    """The effect of removing each measurement, and each value of those that have several."""
    budgets: dict[str, Budget]
    """Error budgets by parameter or quantity."""
    indirect: list[Indirect]
    """Measured values as the other measurements predict them."""


class Distribution(_Part):
    """A histogram of the toys' Δχ² at one point."""

    at: dict[str, float]
    """The parameters of interest, and their tested values."""
    observed: float
    """Δχ² of the data."""
    edges: Floats
    """The edges of the bins, which need not be even."""
    counts: Counts
    """The toys in each bin. For weighted toys these are `weights`, scaled and rounded to add up to the
    toys.
    """
    weights: Floats
    """The sum of the weights in each bin; empty for plain toys."""
    weight_errors: Floats
    """The root of the sum of the squared weights in each bin."""


class Expected(_Part):
    """One quantile of the CLs curve when there is no signal."""

    sigma: int
    """The quantile in standard deviations: 0 is the median."""
    p_value: Floats
    """CLs at each point of the grid."""
    limits: Floats
    """The upper limit at each level of `intervals`; none if it lies past the scan."""
    limit_errors: Floats
    """The Monte Carlo error of each upper limit."""
    lower_limits: Floats
    """The lower limits, if the scan finds any below the background's value."""
    lower_limit_errors: Floats
    """The Monte Carlo error of each lower limit."""


class Figure(_Part):
    """Several scans in one picture."""

    scans: list[str]
    """The scans, drawn in this order."""
    intervals: bool
    """Whether to compare intervals as bars, in place of curves."""
    log: bool
    """Whether 1−CL is on a logarithmic axis."""
    outline: Floats
    """The corners of a closed outline, such as the unitarity triangle."""
    angles: list[str]
    """A TeX-style label for the angle at each corner."""
    marks: dict[str, Floats]
    """Reference points by their TeX-style labels, each with a coordinate for every scanned name."""
    style: dict[str, Any]
    """Changes to the look of the figure. With no `scans`, they are for the picture of the same name."""


class Fit(_Part):
    """Every solution, and how well the best describes the data."""

    chi2: float
    """The lowest χ²."""
    ndof: int
    """The degrees of freedom: the number of measured values minus the rank of the Jacobian."""
    p_value: float | None
    """The goodness of fit; none without degrees of freedom."""
    p_value_error: float | None
    """The Monte Carlo error of `p_value`, if toys gave that."""
    p_value_is_bound: bool
    """Whether no toy fitted as badly as the data, so that `p_value` is an upper bound."""
    wilks_p_value: float | None
    """The tail of the χ² distribution, if toys gave `p_value`."""
    calibration: str | None
    """What vouches for `p_value`; none in results of earlier versions. The choices are `exact`, `checked`,
    `toys`, `asymptotic`.
    """
    calibration_reason: str | None
    """Why no toys vouch for an asymptotic result."""
    automatic: bool
    """Whether `auto` chose the method."""
    toys: ToyPValue | None
    """The goodness of fit by a given number of plain toys, if that was asked for."""
    unbinned: bool
    """Whether `chi2` holds the −2 ln L of unbinned events, and so is no goodness of fit."""
    approximate: bool
    """Whether theory ranges make `ndof` and `p_value` approximate."""
    solutions: list[Solution]
    """The distinct local minima, best first."""
    starts: int
    """How many starts the search tried."""
    pulls: list[Pull]
    """The measured values against their predictions at the best fit."""
    chi2_by_measurement: list[Chi2Share]
    """The share of χ² from each measurement and each shared systematic."""
    correlation: Correlations | None
    """The correlations at the best fit, of the parameters that have an error."""


class FlatPriorLimit(_Part):
    """A Bayesian upper limit with a flat prior."""

    level: float
    """The share of the likelihood below the limit."""
    limit: float
    """The limit."""


class Hypothesis(_Part):
    """A test of fixed values against the best fit."""

    fix: dict[str, float]
    """The parameters of interest, and their tested values."""
    method: str
    """How the p-value was obtained. The choices are `auto`, `wilks`, `plugin`, `berger_boos`, `cls`,
    `asymptotic_cls`.
    """
    calibration: str | None
    """What vouches for the p-value; none in results of earlier versions. The choices are `exact`,
    `checked`, `toys`, `asymptotic`.
    """
    calibration_reason: str | None
    """Why no toys vouch for an asymptotic result."""
    automatic: bool
    """Whether `auto` chose the method."""
    theory_errors: str | None
    """How theory errors were treated, if there are any. The choices are `rfit`, `gaussian`, `nuisance`,
    `adaptive`, `external`.
    """
    sides: int | None
    """The number of sides, if the request gave it. With 1, `p_value` and `sigma` are one-sided."""
    status: str
    """How the fit ended. The choices are `ok`, `unreachable`, `failed`, `undefined`."""
    delta_chi2: float | None
    """The rise of χ² at the tested values; none if they are unreachable, or the fit failed."""
    dof: int
    """The degrees of freedom of the asymptotic distribution."""
    p_value: float | None
    """The p-value; none if the fit failed."""
    log10_p: float | None
    """The logarithm of the p-value, which stays finite where `p_value` underflows."""
    sigma: float | None
    """The significance: two-sided, unless `sides` is 1."""
    p_value_error: float | None
    """The Monte Carlo error of the p-value."""
    p_value_is_bound: bool
    """Whether no toy was as extreme as the data, so that `p_value` is an upper bound and `sigma` a lower
    one.
    """
    one_sided: OneSided | None
    """What `sides: 1` gives. Unless that was asked for, it is left out for data that show no signal."""
    profiled: dict[str, float]
    """The parameters at the conditional fit."""
    toys: ToySummary | None
    """How the toys went."""


class Impact(_Part):
    """The impact of one nuisance parameter."""

    name: str
    """The name of the nuisance parameter."""
    pull: float
    """How far the fit has moved the parameter, in units of its auxiliary measurement's error."""
    constraint: float
    """The parameter's error after the fit, in units of its auxiliary measurement's error."""
    up: float | None
    """The change of the result when the parameter is held one error of the fit higher; none if that fit
    failed.
    """
    down: float | None
    """The change of the result when the parameter is held one error of the fit lower; none if that fit
    failed.
    """


class Impacts(_Part):
    """How the nuisance parameters bear on one name."""

    value: float
    """The value of the name at the best fit."""
    error: float
    """The error from the curvature."""
    statistical: float
    """The error from the curvature with every nuisance parameter fixed."""
    nuisances: list[Impact]
    """The nuisance parameters, the largest impact first."""
    groups: dict[str, float]
    """The part that fixing each group takes from the error, in quadrature."""


class Indirect(_Part):
    """A measured value beside what the rest of the data predict for it."""

    name: str
    """The parameter or quantity."""
    direct: list[Pull]
    """The direct measurements of the name, each in its own unit. All of them were removed for the
    prediction.
    """
    prediction: Prediction
    """What the remaining data say."""


class Input(_Part):
    """One measurement, as it was understood."""

    source: str | None
    """Where the measurement was published."""
    label: str | None
    """A TeX-style label."""
    values: list[InputValue]
    """The measured values, in order."""
    correlations: list[InputCorrelation]
    """The pairs of values that are correlated; of more than 45 pairs, the strongest."""
    weaker_correlations: int | None
    """How many weaker pairs `correlations` leaves out."""
    events: Selection | None
    """Where the unbinned events came from, if the measurement has any."""
    layouts: list[Layout]
    """How each table and matrix of the measurement was read."""


class InputCorrelation(_Part):
    """The correlation of two values of one measurement."""

    values: list[str]
    """The names of the two values."""
    total: float
    """The correlation of the summed errors before any repair, without theory ranges. It includes shared
    errors only if the config states it.
    """
    by_source: dict[str, float]
    """The correlation within each error source that has a matrix, if at most three have one."""


class InputError(_Part):
    """One error of a measured value."""

    source: str
    """The name of the error's source, such as `stat`."""
    plus: float
    """The upward error."""
    minus: float
    """The downward error."""
    rfit: bool
    """Whether the error is a theory range."""
    theory: bool
    """Whether the error is a theory error, however that was treated."""
    shared: bool
    """Whether a nuisance parameter drives the error, together with those of other values."""


class InputValue(_Part):
    """One measured value."""

    name: str
    """The name of the value within its measurement."""
    label: str | None
    """A TeX-style label."""
    formula: str
    """The formula that predicts the value."""
    kind: str
    """The kind of term that the value adds to χ². The choices are `value`, `upper_limit`, `count`,
    `curve`, `lower_limit`, `events`, `surface`.
    """
    value: float
    """The central value, the limit, the count, or where the curve is lowest."""
    level: float | None
    """The confidence level of a limit."""
    period: float | None
    """The period of the value, if the config states one."""
    unit: str | None
    """The unit of the value and its errors."""
    errors: list[InputError]
    """The absolute errors, one for each source."""


class Interval(_Part):
    """A confidence interval: a union of ranges."""

    level: float
    """The confidence level."""
    ranges: list[Range]
    """The pieces of the interval, in rising order."""


class Layout(_Part):
    """How a table or a matrix was read."""

    name: str
    """What was read, such as `correlation stat.csv`."""
    roles: list[list[str]]
    """The columns of a table, each with its role, or each row of a matrix with the name of its value."""


class LeaveOneOut(_Part):
    """The drop in the lowest χ² when some data are removed."""

    measurement: str
    """The measurement concerned."""
    name: str | None
    """The one value that was removed; none for the whole measurement."""
    delta_chi2: float
    """The drop in χ²."""
    dof: int
    """The degrees of freedom lost."""
    sigma: float | None
    """The drop as a significance; none if no degree of freedom is lost."""


class OneSided(_Part):
    """A discovery test, in which only a signal counts against the hypothesis."""

    p_value: float
    """The chance of at least as strong a signal."""
    p_value_error: float | None
    """The Monte Carlo error of the p-value."""
    p_value_is_bound: bool
    """Whether no toy had as strong a signal, so that `p_value` is an upper bound and `sigma` a lower one."""
    sigma: float
    """Z = Φ⁻¹(1 − p), but never below zero."""


class Prediction(_Part):
    """A quantity with its profile intervals."""

    value: float | None
    """The value at the best fit, or the middle of its plateau; none if the data leave it undetermined."""
    intervals: list[Interval]
    """The intervals; empty if the quantity depends on no free parameter."""
    method: str
    """How the intervals were obtained. The choices are `auto`, `wilks`, `plugin`, `berger_boos`, `cls`,
    `asymptotic_cls`.
    """
    calibration: str | None
    """What vouches for the intervals; none in results of earlier versions. The choices are `exact`,
    `checked`, `toys`, `asymptotic`.
    """
    calibration_reason: str | None
    """Why no toys vouch for an asymptotic result."""
    automatic: bool
    """Whether `auto` chose the method."""
    wilks_intervals: list[Interval]
    """The intervals that Wilks' theorem would give, if toys gave the others."""
    theory_errors: str | None
    """The treatment of theory errors that gave them, if that took the place of Wilks' theorem. The choices
    are `rfit`, `gaussian`, `nuisance`, `adaptive`, `external`.
    """


class Projection(_Part):
    """The 1σ profile errors of one name against luminosity."""

    of: list[str]
    """The measurements that grow; empty for all."""
    luminosity: Floats
    """The factors on the size of the data sets that grow."""
    value: float
    """The name's value at the point of the projection, or the middle of its plateau."""
    plateau: Floats | None
    """The ends of that plateau, if the name has one at the first factor."""
    plus: Floats
    """The upper error for each factor; none if the interval ends at a limit."""
    minus: Floats
    """The lower error for each factor; none if the interval ends at a limit."""


class Pull(_Part):
    """One measured value against its prediction."""

    measurement: str
    """The measurement that the value belongs to."""
    name: str
    """The name of the value within that measurement."""
    measured: float
    """The measured value."""
    predicted: float
    """The prediction at the best fit."""
    error: float
    """The total error on the side of the prediction, without theory ranges."""
    pull: float
    """(measured − predicted)/error, beyond any theory range."""


class Range(_Part):
    """One piece of an interval. For a periodic name, `high` may lie past the period's end."""

    low: float
    """The lower edge."""
    high: float
    """The upper edge."""
    low_at_limit: bool
    """Whether `low` is only the end of the scan, or a bound."""
    high_at_limit: bool
    """Whether `high` is only the end of the scan, or a bound."""
    low_error: float | None
    """The Monte Carlo error of `low`."""
    high_error: float | None
    """The Monte Carlo error of `high`."""
    best: float | None
    """Where the profile is lowest in this piece, if a solution lies in it; on a plateau, the middle of
    that. No piece has one if the scan leaves out the best fit.
    """
    plateaus: Floats
    """The two ends of each stretch of this piece in which every value fits as well as the best."""


class Recovery(_Part):
    """What a closure test found for one name. Each pair is an estimate and its Monte Carlo error."""

    truth: float
    """The true value."""
    bias: Floats
    """The mean of fit − truth."""
    has_plateau: bool
    """Whether fits stop anywhere on a plateau of the name, which makes that mean arbitrary."""
    pulls_from_profile: bool
    """Whether the curvature is no guide to the errors, so that each pull is the signed root of Δχ² at the
    truth.
    """
    pull_mean: Floats
    """The mean of (fit − truth)/error."""
    pull_width: Floats
    """The standard deviation of (fit − truth)/error."""
    coverage: Floats
    """The share of 1σ profile intervals that hold the truth."""
    pulls: Floats
    """The pull of each data set that has one."""


class Scan(_Part):
    """A profile over one or two names.

    In Rust and in JSON the arrays of a plane are flat, with the last axis running fastest. In Python
    they have one dimension for each of `axes`.
    """

    over: list[str]
    """The names that were scanned."""
    label: str | None
    """What legends call the scan."""
    method: str
    """How `p_value`, `intervals` and `contours` were obtained. The choices are `auto`, `wilks`, `plugin`,
    `berger_boos`, `cls`, `asymptotic_cls`.
    """
    calibration: str | None
    """What vouches for the intervals or the contours; none in results of earlier versions. The choices are
    `exact`, `checked`, `toys`, `asymptotic`.
    """
    calibration_reason: str | None
    """Why no toys vouch for an asymptotic result."""
    automatic: bool
    """Whether `auto` chose the method."""
    theory_errors: str | None
    """How theory errors were treated, if there are any. The choices are `rfit`, `gaussian`, `nuisance`,
    `adaptive`, `external`.
    """
    split_error: SplitError | None
    """The statistical and the theory part of the error at the best fit. Only a scan in one dimension has
    them, and only with theory errors that are no Rfit ranges.
    """
    has_own_fit: bool
    """Whether it has other measurements than the record's fit, or treats their theory errors otherwise."""
    dof: int
    """The degrees of freedom of the asymptotic distribution."""
    chi2_min: float
    """The χ² that `delta_chi2` is measured from."""
    best: Floats
    """The values of the scanned names at each of the equally best solutions. A plateau is given by its
    middle in a scan over one name, and is left out of a plane.
    """
    lower_bound: float | None
    """The lowest value that a lone scanned name can have, if the scan reaches that bound."""
    upper_bound: float | None
    """The highest value that it can have, if the scan reaches that bound."""
    range_given: list[bool]
    """Whether the request chose the window of each axis, which figures then show whole."""
    listed: bool
    """Whether `at` listed the points. A level whose interval they do not show is then left out."""
    axes: list[Floats]
    """The grid along each axis."""
    delta_chi2: Floats
    """Δχ² at each point of the grid; none at a point that is unreachable, or whose fit failed."""
    p_value: Floats
    """1−CL or CLs at each point of the grid; none at a point whose fit failed."""
    p_value_error: Floats | None
    """The Monte Carlo error of each p-value; empty without toys."""
    p_value_is_bound: Flags | None
    """Whether no toy was as extreme as the data at each point, so that the p-value is an upper bound."""
    status: Words | None
    """How each point's fit ended. The choices are `ok`, `unreachable`, `failed`, `undefined`."""
    profiled: dict[str, Floats]
    """The other parameters at each point."""
    intervals: list[Interval]
    """An interval for each level, if the scan has one dimension."""
    curve: Curve | None
    """The Wilks profile at the grid and at every point added between, if the scan has one dimension."""
    contours: list[Contour]
    """A region for each level, if the scan has two dimensions."""
    wilks_intervals: list[Interval]
    """The intervals that Wilks' theorem would give, if the scan has one dimension and used toys."""
    wilks_contours: list[Contour]
    """The regions that Wilks' theorem would give, if the scan has two dimensions and used toys."""
    toys: ToySummary | None
    """How the toys went."""
    expected: list[Expected]
    """The CLs curves to expect with no signal, from −2σ to +2σ."""
    flat_prior_limit: FlatPriorLimit | None
    """The Bayesian upper limit, if it was asked for."""

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        shape = tuple(len(axis) for axis in self.axes)
        self.best = self.best.reshape(-1, len(shape))
        self.delta_chi2 = _on_grid(self.delta_chi2, shape)
        self.p_value = _on_grid(self.p_value, shape)
        self.p_value_error = _on_grid(self.p_value_error, shape)
        self.p_value_is_bound = _on_grid(self.p_value_is_bound, shape)
        self.status = _on_grid(self.status, shape)
        self.profiled = _on_grid(self.profiled, shape)


class Selection(_Part):
    """Which file some events came from, and what became of its rows."""

    file: str
    """The name of the file. It is empty for simulated events."""
    sha256: str
    """The SHA-256 digest of the file's bytes."""
    read: int
    """The number of rows in the file."""
    failed_cuts: int
    """The number of rows that fail a cut."""
    outside: int
    """The number of rows that pass the cuts, but lie outside the ranges."""
    fitted: int
    """The number of rows that are fitted."""


class Solution(_Part):
    """One local minimum."""

    chi2: float
    """The χ² at this minimum."""
    values: dict[str, float]
    """The parameters and the real quantities, but for those that are undefined here."""
    errors: dict[str, float]
    """Parabolic errors, where the curvature gives one. Scans give the true intervals."""
    intervals: dict[str, Range]
    """The 1σ profile intervals around a best solution, of the parameters whose errors are missing or no
    guide.
    """
    at_bound: list[str]
    """The parameters that sit on a bound."""
    active_constraints: list[str]
    """The inequalities among the config's constraints that hold the solution in place."""
    split_errors: dict[str, SplitError]
    """The statistical and the theory part of each error. A solution has them only if there are theory
    errors that are no Rfit ranges.
    """
    flat: list[str]
    """The parameters that can move at no cost in χ²."""
    flat_quantities: list[str]
    """The quantities that move with those, so that their values are as arbitrary."""
    converged: bool
    """Whether the minimiser met its test of convergence."""


class Spectrum(_Part):
    """Data against their fit, along one variable."""

    measurement: str
    """The measurement that the data belong to."""
    variable: str
    """The name of the variable."""
    label: str | None
    """The TeX-style label of the variable."""
    unit: str | None
    """The unit of the variable."""
    category: str | None
    """Which part of the measurement this is, if another spectrum has their sum."""
    channel: str | None
    """The channel, if the data are those of a workspace."""
    at: Floats
    """The variable at each point, rising."""
    low: Floats
    """The lower edge of each bin; empty without bins."""
    high: Floats
    """The upper edge of each bin; empty without bins."""
    counts: bool
    """Whether the data are numbers of events."""
    rows_per_point: int
    """How many rows of a long table each point averages, as if they were uncorrelated."""
    measured: Floats
    """The data."""
    error: Floats
    """The errors that the pulls use."""
    predicted: Floats
    """The predictions at the best fit."""
    pull: Floats
    """(measured − predicted)/error, or for events the signed root of the Poisson deviance."""
    curve_at: Floats
    """The points of a smooth curve of the fit, if there is one."""
    curve: Floats
    """The heights of the smooth curve, in the unit of the data."""
    components: dict[str, Floats]
    """The parts of the fit, at the points of the curve, or else by bin."""
    goodness: BinnedGoodness | None
    """Pearson's test of these bins, if they hold unbinned events."""


class SplitError(_Part):
    """A linearised error, as in value ± statistical ± theory."""

    statistical: float
    """The part from all errors that are no theory errors."""
    theory: float
    """The largest shift by biases within the unit ball or cube. If its two sides differ, it is their mean."""
    theory_sides: Floats | None
    """Those sides, below and above, if they differ."""
    total: Floats | None
    """The distances to the lower and the upper edge of the 1σ interval, if the treatment has p-values of
    its own.
    """


class ToyPValue(_Part):
    """A p-value from plain toys."""

    p_value: float
    """The share of toys that are at least as extreme as the data."""
    p_value_error: float
    """The Monte Carlo error of the p-value."""
    p_value_is_bound: bool
    """Whether no toy was as extreme as the data, so that `p_value` is an upper bound."""
    toys: int
    """The toys that were drawn."""
    failed: int
    """The toys that could not be fitted, and do not count."""


class ToySummary(_Part):
    """The bookkeeping of a toy calculation."""

    per_point: int
    """The toys asked for at each point. With `auto`, it is the number that each point began with."""
    summed: bool
    """Whether every p-value is an exact sum over the possible counts. Each of those counts as a toy."""
    total: int
    """All toys that were drawn."""
    failed: int
    """The toys whose fits failed even when retried; they enter no p-value."""
    toy_fits: str
    """How the toys were fitted. The choices are `global`, `local`."""
    sampling: str | None
    """How the toys were drawn; none in results from before toys had weights. The choices are `auto`,
    `plain`, `importance`.
    """
    effective_toys: float | None
    """The plain toys that would give the same error of p as the weighted ones; the least among
    `distributions`.
    """
    effective_beyond: float | None
    """(Σw)²/Σw² of the weighted toys that are as extreme as the data; the least among `distributions`."""
    audited: int
    """The toys that were fitted again with a full search."""
    missed: int
    """The audited toys in which the full search found a lower minimum, in a fit that could change their
    count.
    """
    miss_rate: float | None
    """`missed` over `audited`."""
    miscounted: int
    """The toys among `missed` that had been on the wrong side of the observed Δχ²."""
    unsettled: int
    """The toys near the observed Δχ² whose Δχ² was still moving in their closest fit."""
    seed: int
    """The seed of the toys' random numbers."""
    distributions: list[Distribution]
    """The toys' Δχ² at a hypothesis, or at the points nearest to the edges."""


class Variable(_Part):
    """How a parameter or a quantity is shown."""

    kind: str
    """The part that the name plays in the fit. The choices are `free`, `fixed`, `unused`, `quantity`."""
    label: str | None
    """A TeX-style label."""
    unit: str | None
    """The unit: `deg`, or any text."""
    period: Floats | None
    """The two ends of one period, if the name is periodic."""


class WarningDetail(_Part):
    """A reason not to trust a number of a result."""

    code: str
    """The kind of warning, such as `not_converged`. Codes stay the same in later releases;
    `docs/warnings.md` lists them.
    """
    message: str
    """What happened and what to do, in words that may change."""


class _Record(_Part):
    """Everything that one command found."""

    format: int
    """The version of this layout."""
    version: str
    """The version of flavfit that made the record."""
    name: str
    """The config's name, which also names the output folders."""
    title: str | None
    """The config's title."""
    experiment: str | None
    """The experiment's label for figures."""
    seed: int
    """The seed of the searches, and of toys that have none of their own."""
    projected: bool
    """Whether the data are a projection's, and not measured."""
    focus: str | None
    """What the record is mainly about; absent if all its parts count alike, as after `run`. The choices
    are `fit`, `answer`.
    """
    warnings: list[str]
    """Reasons not to trust a number in this record."""
    warning_details: list[WarningDetail]
    """The warnings, each with its code. Results of flavfit 0.1 have none."""
    notes: list[str]
    """Remarks that are no warnings, such as an approximation that the input asked for."""
    variables: dict[str, Variable]
    """The parameters and the real quantities."""
    measurements: dict[str, Input]
    """The measurements that were used."""
    fit: Fit | None
    """The global fit; absent after a mere check."""
    scans: dict[str, Scan]
    """Scans by name."""
    hypotheses: dict[str, Hypothesis]
    """Hypothesis tests by name."""
    predictions: dict[str, Prediction]
    """Predicted quantities by name."""
    bands: dict[str, Band]
    """Functions of a variable, by name."""
    spectra: dict[str, Spectrum]
    """Data against their fit, by name."""
    averages: dict[str, Average]
    """Averages with the PDG's scale factor, by the formula that they measure."""
    comparison: Comparison | None
    """The agreement of two sets of measurements."""
    projections: dict[str, Projection]
    """Errors against luminosity, by name."""
    closure: Closure | None
    """A closure test."""
    impacts: dict[str, Impacts]
    """The impacts of nuisance parameters, by name."""
    diagnostics: Diagnostics | None
    """What drives the fit."""
    coverage: list[Coverage]
    """Coverage studies, one for each true point and method."""
    figures: dict[str, Figure]
    """Pictures that combine scans."""
    style: dict[str, Any]
    """The style of every figure."""
    styles: dict[str, Any]
    """The config's named styles."""
    command: list[str]
    """The command that made this record, one argument an item."""
    question: str
    """The command and its keys, but for those that say how many toys to run where the record shows that."""
