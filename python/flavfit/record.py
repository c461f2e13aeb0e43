"""The parts of a `Result`, under the names that its JSON file gives them.

Lists of numbers are numpy arrays, with NaN for a missing entry. Numbers are in the config's units.
"""

import functools
import types
import typing
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Counts: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Words: TypeAlias = NDArray[np.str_]

_DTYPES: dict[Any, Any] = {Floats: np.float64, Counts: np.int64, Flags: np.bool_, Words: np.str_}
_fields: Callable[[type], dict[str, Any]] = functools.cache(typing.get_type_hints)


class _Part:
    """Takes from JSON the fields that its subclass declares."""

    def __init__(self, fields: dict[str, Any]) -> None:
        for name, kind in _fields(type(self)).items():
            setattr(self, name, _convert(kind, fields.get(name)))

    def __repr__(self) -> str:
        with np.printoptions(threshold=8, edgeitems=2):
            fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


def _convert(kind: Any, value: Any) -> Any:
    """The file leaves out what is empty, and has null for what is not finite."""
    origin, inner = typing.get_origin(kind), typing.get_args(kind)
    if kind in _DTYPES:
        return np.array(value or [], dtype=_DTYPES[kind])
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _convert(inner[0], value)
    if origin is list:
        return [_convert(inner[0], item) for item in value or []]
    if origin is dict:
        return {key: _convert(inner[1], item) for key, item in (value or {}).items()}
    if value is None:
        return np.nan if kind is float else kind()
    return kind(value)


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


class Input(_Part):
    """One measurement, as it was understood."""

    source: str | None
    label: str | None
    values: list[InputValue]
    correlations: list[InputCorrelation]
    weaker_correlations: int | None
    layouts: list[Layout]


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


class Band(_Part):
    """A function of one variable, with its profile intervals."""

    formula: str
    over: str
    label: str | None
    at: Floats
    central: Floats
    levels: Floats
    low: list[Floats]
    high: list[Floats]


class ToyPValue(_Part):
    """A p-value from plain toys."""

    p_value: float
    p_value_error: float
    p_value_is_bound: bool
    toys: int
    failed: int


class Comparison(_Part):
    """How well two sets of measurements agree."""

    first: list[str]
    second: list[str]
    chi2: Floats
    delta_chi2: float
    dof: int
    p_value: float | None
    sigma: float | None
    toys: ToyPValue | None


class Projection(_Part):
    """The 1σ profile errors of one name against luminosity."""

    of: list[str]
    luminosity: Floats
    value: float
    plus: Floats
    minus: Floats


class Spectrum(_Part):
    """Data against their fit, along one variable."""

    measurement: str
    variable: str
    label: str | None
    unit: str | None
    category: str | None
    at: Floats
    low: Floats
    high: Floats
    counts: bool
    rows_per_point: int
    measured: Floats
    error: Floats
    predicted: Floats
    pull: Floats
    curve_at: Floats
    curve: Floats
    components: dict[str, Floats]
    goodness: BinnedGoodness | None


class BinnedGoodness(_Part):
    """Pearson's test of binned events, with sparse bins joined."""

    chi2: float
    bins: int
    p_value: Floats


class Closure(_Part):
    """How well fits of simulated data sets return the truth."""

    experiments: int
    failed: int
    names: dict[str, Recovery]


class Recovery(_Part):
    """What a closure test found for one name. Each pair is an estimate and its Monte Carlo error."""

    truth: float
    bias: Floats
    pull_mean: Floats
    pull_width: Floats
    coverage: Floats
    pulls: Floats


class Impacts(_Part):
    """How the nuisance parameters bear on one name."""

    value: float
    error: float
    statistical: float
    nuisances: list[Impact]
    groups: dict[str, float]


class Impact(_Part):
    """The impact of one nuisance parameter."""

    name: str
    pull: float
    constraint: float
    up: float | None
    down: float | None
