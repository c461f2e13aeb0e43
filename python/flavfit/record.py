"""The parts of a `Result`, under the names that its JSON file gives them.

Lists of numbers are numpy arrays, with NaN for a missing entry. Numbers are in the config's units.
"""

from typing import Any

from ._parts import Counts as Counts
from ._parts import Flags as Flags
from ._parts import Floats as Floats
from ._parts import Words as Words
from ._parts import _Part
from ._studies import Average as Average
from ._studies import Band as Band
from ._studies import BinnedGoodness as BinnedGoodness
from ._studies import Closure as Closure
from ._studies import Comparison as Comparison
from ._studies import Impact as Impact
from ._studies import Impacts as Impacts
from ._studies import Projection as Projection
from ._studies import Recovery as Recovery
from ._studies import Spectrum as Spectrum
from ._studies import ToyPValue as ToyPValue


class WarningDetail(_Part):
    """A reason not to trust a number. Its `code` stays the same in later releases; its `message` may not."""

    code: str
    message: str


class Variable(_Part):
    """How a parameter or a quantity is shown. `kind` is `free`, `fixed`, `unused` or `quantity`."""

    kind: str
    label: str | None
    unit: str | None
    period: Floats | None


class InputError(_Part):
    """One error of a measured value."""

    source: str
    plus: float
    minus: float
    rfit: bool
    theory: bool
    shared: bool


class InputValue(_Part):
    """One measured value. `kind` is `value`, `upper_limit`, `lower_limit`, `count` or `curve`."""

    name: str
    label: str | None
    formula: str
    kind: str
    value: float
    level: float | None
    period: float | None
    unit: str | None
    errors: list[InputError]


class InputCorrelation(_Part):
    """The correlation of two values of one measurement."""

    values: list[str]
    total: float
    by_source: dict[str, float]


class Layout(_Part):
    """How a table or a matrix was read. Each of `roles` is a column or a row of the file, and what it is."""

    name: str
    roles: list[list[str]]


class Selection(_Part):
    """Where the events of a measurement came from, and how many were left out."""

    file: str
    sha256: str
    read: int
    failed_cuts: int
    outside: int
    fitted: int


class Input(_Part):
    """One measurement, as it was understood."""

    source: str | None
    label: str | None
    values: list[InputValue]
    correlations: list[InputCorrelation]
    weaker_correlations: int | None
    layouts: list[Layout]
    events: Selection | None


class Range(_Part):
    """One piece of an interval. An edge `at_limit` is only a bound or the end of the scan."""

    low: float
    high: float
    low_at_limit: bool
    high_at_limit: bool
    low_error: float | None
    high_error: float | None
    best: float | None


class SplitError(_Part):
    """A linearised error, as in value ± statistical ± theory."""

    statistical: float
    theory: float


class Solution(_Part):
    """One local minimum. Its errors are parabolic; scans give the true intervals."""

    chi2: float
    values: dict[str, float]
    errors: dict[str, float]
    intervals: dict[str, Range]
    at_bound: list[str]
    active_constraints: list[str]
    split_errors: dict[str, SplitError]
    flat: list[str]
    converged: bool


class Pull(_Part):
    """One measured value against its prediction at the best fit."""

    measurement: str
    name: str
    measured: float
    predicted: float
    error: float
    pull: float


class Chi2Share(_Part):
    """The part of χ² from one measurement or shared systematic."""

    name: str
    values: int
    chi2: float


class Correlations(_Part):
    """A correlation matrix with the names of its rows."""

    names: list[str]
    matrix: Floats
    errors: Floats


class Fit(_Part):
    """Every solution, best first, and how well the best describes the data."""

    chi2: float
    ndof: int
    p_value: float | None
    approximate: bool
    solutions: list[Solution]
    starts: int
    pulls: list[Pull]
    chi2_by_measurement: list[Chi2Share]
    correlation: Correlations | None
    toys: ToyPValue | None
    unbinned: bool


class Interval(_Part):
    """A confidence interval: a union of ranges."""

    level: float
    ranges: list[Range]


class Curve(_Part):
    """A Wilks profile on uneven points, dense where its curvature is high."""

    at: Floats
    delta_chi2: Floats


class Contour(_Part):
    """A confidence region: outlines of shape (n, 2), anticlockwise round pieces, clockwise round holes.

    With toys, `inner` and `outer` are the outlines when it shrinks and grows by its Monte Carlo error.
    """

    level: float
    polygons: list[Floats]
    at_limit: bool
    inner: list[Floats]
    outer: list[Floats]
    extent_errors: Floats | None


class Distribution(_Part):
    """A histogram of the toys' Δχ² at one point."""

    at: dict[str, float]
    observed: float
    edges: Floats
    counts: Counts
    weights: Floats
    weight_errors: Floats


class ToySummary(_Part):
    """The bookkeeping of a toy calculation."""

    per_point: int
    total: int
    failed: int
    toy_fits: str
    sampling: str | None
    effective_toys: float | None
    effective_beyond: float | None
    audited: int
    missed: int
    miss_rate: float | None
    miscounted: int
    unsettled: int
    seed: int
    distributions: list[Distribution]


class Expected(_Part):
    """One quantile of the CLs curve when there is no signal, and its limits at each level."""

    sigma: int
    p_value: Floats
    limits: Floats
    limit_errors: Floats
    lower_limits: Floats
    lower_limit_errors: Floats


class FlatPriorLimit(_Part):
    """A Bayesian upper limit with a flat prior."""

    level: float
    limit: float


class Scan(_Part):
    """A profile over one or two names. The arrays have one dimension for each of `axes`."""

    over: list[str]
    label: str | None
    method: str
    dof: int
    chi2_min: float
    theory_errors: str | None
    split_error: SplitError | None
    best: Floats
    range_given: list[bool]
    listed: bool
    axes: list[Floats]
    delta_chi2: Floats
    p_value: Floats
    p_value_error: Floats | None
    p_value_is_bound: Flags | None
    status: Words | None
    profiled: dict[str, Floats]
    intervals: list[Interval]
    curve: Curve | None
    contours: list[Contour]
    wilks_intervals: list[Interval]
    toys: ToySummary | None
    expected: list[Expected]
    flat_prior_limit: FlatPriorLimit | None

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__(fields)
        shape = tuple(len(axis) for axis in self.axes)
        for name in ("delta_chi2", "p_value", "p_value_error", "p_value_is_bound", "status"):
            setattr(self, name, getattr(self, name).reshape(shape) if fields.get(name) else None)
        self.profiled = {name: values.reshape(shape) for name, values in self.profiled.items()}
        self.best = self.best.reshape(-1, len(shape))


class OneSided(_Part):
    """A discovery test, in which only a signal counts against the hypothesis. `sigma` is Z."""

    p_value: float
    p_value_error: float | None
    p_value_is_bound: bool
    sigma: float


class Hypothesis(_Part):
    """A test of fixed values against the best fit. `sigma` is two-sided, unless `sides` is 1."""

    fix: dict[str, float]
    method: str
    sides: int | None
    theory_errors: str | None
    status: str
    delta_chi2: float | None
    dof: int
    p_value: float | None
    log10_p: float | None
    sigma: float | None
    p_value_error: float | None
    p_value_is_bound: bool
    one_sided: OneSided | None
    profiled: dict[str, float]
    toys: ToySummary | None


class Prediction(_Part):
    """A quantity with its profile intervals. It has no value if the data leave it undetermined."""

    value: float | None
    intervals: list[Interval]


class LeaveOneOut(_Part):
    """The drop in the lowest χ² when a measurement, or its value `name`, is removed."""

    measurement: str
    name: str | None
    delta_chi2: float
    dof: int
    sigma: float | None


class Budget(_Part):
    """The parts of a linearised error, which add in quadrature to the total."""

    value: float
    total: float
    by_source: dict[str, float]
    by_measurement: dict[str, float]
    parabolic: bool


class Indirect(_Part):
    """A measured value beside what the rest of the data predict for it."""

    name: str
    direct: list[Pull]
    prediction: Prediction


class Diagnostics(_Part):
    """What drives a fit, and which input is in tension."""

    leave_one_out: list[LeaveOneOut]
    budgets: dict[str, Budget]
    indirect: list[Indirect]


class Coverage(_Part):
    """How often one method's intervals hold one true point, at each level."""

    over: list[str]
    truth: dict[str, float]
    method: str
    experiments: int
    failed: int
    levels: Floats
    coverage: Floats
    coverage_error: Floats


class Figure(_Part):
    """Several scans in one picture."""

    scans: list[str]
    intervals: bool
    log: bool
    outline: Floats
    angles: list[str]
    marks: dict[str, Floats]
    style: dict[str, Any]
