# Generated from the Rust tables of keys. Do not edit, but run `FLAVFIT_BLESS=1 cargo test -p flavfit --lib python_source`.
# ruff: noqa: E501
# fmt: off
"""The keyword arguments that stand for keys of a config. `None` leaves a key alone."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from numpy.typing import NDArray

from ._arguments import PathLike, Value


class Edits(TypedDict, total=False):
    """Changes to a config, as the flags of the same names make."""

    add: PathLike | Sequence[PathLike] | None
    """Also include these library entries or files."""
    drop: str | Sequence[str] | None
    """Leave these measurements out; `*` matches any text."""
    only: str | Sequence[str] | None
    """Use these measurements alone; `*` matches any text."""
    set: Mapping[str, Value] | None
    """Fix a parameter, or replace a constant, in every fit."""
    events: Mapping[str, Any] | None
    """Take the events of a measurement from this file."""
    seed: int | None
    """The seed of the searches and of all toys."""
    effort: int | None
    """A factor on the number of random starts; 1 by default."""
    theory_errors: Literal["gaussian", "nuisance", "adaptive", "external", "rfit"] | None
    """How to treat theory errors; `rfit` by default."""
    theory_volume: Literal["ball", "cube"] | None
    """The shape that theory biases lie in; `ball` by default."""
    theory_range: float | None
    """How many times its error a theory bias may be; 1 by default."""
    approximate_toys: bool | None
    """Let toys shift a likelihood curve or map by a Gaussian of its width."""
    scale_factor: Literal["none", "pdg"] | None
    """`pdg` inflates the errors of discrepant averages."""
    asimov: bool | None
    """Replace every measured value by its prediction at the best fit."""
    asimov_at: Mapping[str, Value] | None
    """Project with these names held and the others fitted."""
    luminosity: float | None
    """Project with statistical errors scaled to this many times the data."""
    luminosity_of: str | Sequence[str] | None
    """The measurements that the luminosity applies to; by default all."""
    scale: Mapping[str, Value] | None
    """Project with the errors of a source, a measurement or `measurement.source` scaled."""


class StyleKeys(TypedDict, total=False):
    """The keys of a config's style."""

    x_title: str | None
    """The title of the x axis, with TeX between dollars."""
    y_title: str | None
    """The title of the y axis."""
    x_range: Sequence[float] | NDArray[Any] | None
    """The ends of the x axis."""
    y_range: Sequence[float] | NDArray[Any] | None
    """The ends of the y axis."""
    ordinate: Literal["p_value", "delta_chi2"] | None
    """Whether curves show 1−CL or Δχ²."""
    series: Mapping[str, Mapping[str, Any]] | Sequence[Mapping[str, Any]] | None
    """Each series' look, by name or in order."""
    legend: Literal["auto", "top_left", "top_right", "bottom_left", "bottom_right", "above", "none"] | None
    """Where the legend goes."""
    text: Mapping[str, Sequence[float] | NDArray[Any]] | None
    """Free text, each with `[x, y]` in shares of the frame."""
    stamp: bool | str | None
    """Text in place of the method above the frame, or `false`."""
    width: float | None
    """The width of a figure in cm; 8.6 by default."""
    height: float | None
    """The height of a figure in cm."""
    font_size: float | None
    """The size of the axes' titles in points, 9.5 by default. All else scales."""
    font: PathLike | Sequence[PathLike] | None
    """`sans`, `serif`, or the files of a regular, an italic and a bold face."""
    editable_text: bool | None
    """Write real text into SVG and PDF, in place of outlines."""
    style: PathLike | Sequence[PathLike] | None
    """Named styles, or files of them, to start from."""


class RunKeys(TypedDict, total=False):
    """The keys of a config that `run` takes."""

    method: Literal["auto", "wilks", "plugin", "berger_boos", "cls", "asymptotic_cls"] | None
    """How Δχ² becomes a p-value; `auto` by default."""
    toys: int | None
    """The toys at each point."""


class FitKeys(TypedDict, total=False):
    """The keys of a config that `fit` takes."""

    method: Literal["auto", "wilks", "plugin", "berger_boos", "cls", "asymptotic_cls"] | None
    """How Δχ² becomes a p-value; `auto` by default."""


class ScanKeys(TypedDict, total=False):
    """The keys of a config that `scan` takes."""

    over: str | Sequence[str] | None
    """One or two parameters or quantities."""
    range: Value | Sequence[Value | Sequence[Value] | NDArray[Any] | None] | NDArray[Any] | None
    """`[low, high]`, or one such for each name."""
    points: Value | Sequence[Value | Sequence[Value] | NDArray[Any] | None] | NDArray[Any] | None
    """The number of points, ends included, or one for each name."""
    at: Value | Sequence[Value | Sequence[Value] | NDArray[Any] | None] | NDArray[Any] | None
    """The values to visit, or a list for each name."""
    levels: Value | Sequence[Value] | NDArray[Any] | None
    """Confidence levels; by default those of 1σ and 2σ."""
    precision: float | None
    """The Monte Carlo error wanted on each edge, in the name's unit."""
    background: Value | None
    """CLs: the value that means no signal; 0 by default."""
    flat_prior: Value | None
    """Also give the Bayesian upper limit with a flat prior, at this credibility."""
    only: str | Sequence[str] | None
    """Use these measurements alone; `*` matches any text."""
    drop: str | Sequence[str] | None
    """Leave these measurements out; `*` matches any text."""
    theory_errors: Literal["gaussian", "nuisance", "adaptive", "external", "rfit"] | None
    """How this scan treats theory errors, in place of the setting."""
    label: str | None
    """What legends call this scan."""
    method: Literal["auto", "wilks", "plugin", "berger_boos", "cls", "asymptotic_cls"] | None
    """How Δχ² becomes a p-value; `auto` by default."""
    dof: int | None
    """Degrees of freedom of the asymptotic χ²; by default those that the fit shows."""
    toys: int | None
    """The toys at each point."""
    toy_fits: Literal["global", "local"] | None
    """Whether a toy's fits search for their lowest minimum."""
    sampling: Literal["auto", "plain", "importance"] | None
    """Whether toys are drawn with weights; `auto` by default."""
    seed: int | None
    """The seed of these toys."""
    beta: Value | None
    """Berger–Boos: the probability outside the nuisance region; 0.001 by default."""


class TheoryKeys(TypedDict, total=False):
    """The keys of a config that `theory` takes."""

    over: str | Sequence[str] | None
    """One or two parameters or quantities."""
    range: Value | Sequence[Value | Sequence[Value] | NDArray[Any] | None] | NDArray[Any] | None
    """`[low, high]`, or one such for each name."""
    points: Value | Sequence[Value | Sequence[Value] | NDArray[Any] | None] | NDArray[Any] | None
    """The number of points, ends included, or one for each name."""
    at: Value | Sequence[Value | Sequence[Value] | NDArray[Any] | None] | NDArray[Any] | None
    """The values to visit, or a list for each name."""
    levels: Value | Sequence[Value] | NDArray[Any] | None
    """Confidence levels; by default those of 1σ and 2σ."""
    precision: float | None
    """The Monte Carlo error wanted on each edge, in the name's unit."""
    background: Value | None
    """CLs: the value that means no signal; 0 by default."""
    flat_prior: Value | None
    """Also give the Bayesian upper limit with a flat prior, at this credibility."""
    only: str | Sequence[str] | None
    """Use these measurements alone; `*` matches any text."""
    drop: str | Sequence[str] | None
    """Leave these measurements out; `*` matches any text."""
    theory_errors: Literal["gaussian", "nuisance", "adaptive", "external", "rfit"] | None
    """How this scan treats theory errors, in place of the setting."""
    label: str | None
    """What legends call this scan."""
    method: Literal["auto", "wilks", "plugin", "berger_boos", "cls", "asymptotic_cls"] | None
    """How Δχ² becomes a p-value; `auto` by default."""
    dof: int | None
    """Degrees of freedom of the asymptotic χ²; by default those that the fit shows."""
    toys: int | None
    """The toys at each point."""
    toy_fits: Literal["global", "local"] | None
    """Whether a toy's fits search for their lowest minimum."""
    sampling: Literal["auto", "plain", "importance"] | None
    """Whether toys are drawn with weights; `auto` by default."""
    seed: int | None
    """The seed of these toys."""
    beta: Value | None
    """Berger–Boos: the probability outside the nuisance region; 0.001 by default."""


class TestKeys(TypedDict, total=False):
    """The keys of a config that `test` takes."""

    fix: Mapping[str, Value] | None
    """Parameters or quantities, and the values to test."""
    sides: int | None
    """1 for the one-sided significance of a discovery; 2 by default."""
    precision: float | None
    """The Monte Carlo error wanted on the significance, in σ."""
    method: Literal["auto", "wilks", "plugin", "berger_boos", "cls", "asymptotic_cls"] | None
    """How Δχ² becomes a p-value; `auto` by default."""
    dof: int | None
    """Degrees of freedom of the asymptotic χ²; by default those that the fit shows."""
    toys: int | None
    """The toys at each point."""
    toy_fits: Literal["global", "local"] | None
    """Whether a toy's fits search for their lowest minimum."""
    sampling: Literal["auto", "plain", "importance"] | None
    """Whether toys are drawn with weights; `auto` by default."""
    seed: int | None
    """The seed of these toys."""
    beta: Value | None
    """Berger–Boos: the probability outside the nuisance region; 0.001 by default."""


class PredictKeys(TypedDict, total=False):
    """The keys of a config that `predict` takes."""

    levels: Value | Sequence[Value] | NDArray[Any] | None
    """Confidence levels; by default those of 1σ and 2σ."""
    method: Literal["auto", "wilks", "plugin", "berger_boos", "cls", "asymptotic_cls"] | None
    """How Δχ² becomes a p-value; `auto` by default."""


class BandKeys(TypedDict, total=False):
    """The keys of a config that `band` takes."""

    formula: Value | None
    """A function of the parameters and of one variable."""
    over: str | None
    """The name of the formula's variable."""
    range: Sequence[Value] | NDArray[Any] | None
    """The two ends of the variable."""
    points: int | None
    """The number of points, ends included; 21 by default."""
    levels: Value | Sequence[Value] | NDArray[Any] | None
    """Confidence levels; by default those of 1σ and 2σ."""
    label: str | None
    """A TeX-style label for the function."""


class CoverageKeys(TypedDict, total=False):
    """The keys of a config that `coverage` takes."""

    levels: Value | Sequence[Value] | NDArray[Any] | None
    """Confidence levels; by default those of 1σ and 2σ."""
    toys: int | None
    """The toys at each point."""
    toy_fits: Literal["global", "local"] | None
    """Whether a toy's fits search for their lowest minimum."""
    beta: Value | None
    """Berger–Boos: the probability outside the nuisance region; 0.001 by default."""
    background: Value | None
    """CLs: the value that means no signal; 0 by default."""
    dof: int | None
    """Degrees of freedom of the asymptotic χ²; by default those that the fit shows."""
    sampling: Literal["auto", "plain", "importance"] | None
    """Whether toys are drawn with weights; `auto` by default."""
    seed: int | None
    """The seed of these toys."""
