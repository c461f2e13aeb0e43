"""The parts of a result that hold bands, spectra and studies of a fit."""

from __future__ import annotations

from ._parts import Floats, _Part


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
    channel: str | None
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


class Average(_Part):
    """An average with the PDG's scale factor. Each of `left_out` is a measurement and a value's name."""

    mean: float
    error: float
    scale_factor: float
    chi2: float
    values: int
    left_out: list[list[str]]
