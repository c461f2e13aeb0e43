"""Stands polynomials, or their ratios, in for the predictions of another program."""

import itertools
import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import PathLike
from ._errors import InputError
from ._parts import Floats

_MOST_TERMS = 2000
# Sanathanan and Koerner's reweighting, which turns the linearised fit of a ratio into the true one.
_REWEIGHTINGS = 5
# A correlation matrix has no error along an eigenvalue this close to zero.
_ROUNDING = 1e-10


@dataclass(frozen=True)
class _Ratio:
    """Of two polynomials in variables over [−1, 1]. Each term lists the variables that it multiplies."""

    terms: list[tuple[int, ...]]
    above: Floats
    below: Floats

    def __call__(self, points: Floats) -> Floats:
        """NaN at and beyond a pole."""
        powers = _powers(self.terms, points)
        below = powers[:, : len(self.below)] @ self.below
        values: Floats = powers @ self.above / np.where(below > 0, below, np.nan)
        return values

    def text(self) -> str:
        above, below = (
            " + ".join(
                "*".join([repr(float(c)), *(f"u{k}" for k in term)])
                for c, term in zip(own, self.terms, strict=False)
            )
            for own in (self.above, self.below)
        )
        return (above if len(self.below) == 1 else f"({above}) / ({below})").replace("+ -", "- ")


class Surrogate:
    """Verified approximations to a function's outputs; see `surrogate`."""

    __module__ = "flavfit"

    deviations: dict[str, float]
    """For each output, its largest deviation from the function at the fresh points."""

    def __init__(
        self, ranges: dict[str, Floats], ratios: dict[str, _Ratio], deviations: dict[str, float]
    ) -> None:
        self._ranges, self._ratios, self.deviations = ranges, ratios, deviations

    def __repr__(self) -> str:
        return f"<flavfit.Surrogate of {len(self._ratios)} outputs in {', '.join(self._ranges)}>"

    def to_yaml(self, *, covariance: ArrayLike | None = None, name: str = "theory") -> str:
        """A config to include, with the parameters bounded as sampled, and a quantity for each output.

        `covariance` is that of the theory errors, over the outputs in order, and may be singular. It becomes
        the parameters `NAME_shift`, which move the outputs, and the measurement `NAME`, which holds them.
        """
        _check_names([name])
        size = len(self._ratios)
        shifts = np.zeros((size, 0)) if covariance is None else _square_root(covariance, size)
        count = shifts.shape[1]
        variables = ", ".join(f"u{k}" for k in range(len(self._ranges)))
        lines, scaled = (
            ["# Written by flavfit.surrogate. It holds only within these ranges.", "parameters:"],
            [],
        )
        for parameter, (low, high) in self._ranges.items():
            lines.append(f"  {parameter}: {{range: {json.dumps([low, high])}}}")
            scaled.append(
                f"({parameter} - {float(low + high) / 2!r})/{float(high - low) / 2!r}".replace("- -", "+ ")
            )
        lines += [f"  {name}_shift: {{size: {count}, range: [-10, 10]}}"] * (count > 0)
        lines.append("functions:")
        for output, ratio in self._ratios.items():
            lines.append(f"  # Within {self.deviations[output]:.2g} at the fresh points.")
            lines.append(f"  {output}_surrogate({variables}): {ratio.text()}")
        lines.append("quantities:")
        for output, row in zip(self._ratios, shifts, strict=True):
            moves = "".join(f" + {float(c)!r}*{name}_shift[{k}]" for k, c in enumerate(row) if c != 0)
            lines.append(f"  {output}: {output}_surrogate({', '.join(scaled)}){moves.replace('+ -', '- ')}")
        if count > 0:
            lines += ["measurements:", f"  {name}:", "    values:"]
            lines += [f"      {name}_shift[{k}]: 0 ± 1" for k in range(count)]
        return "\n".join(lines) + "\n"

    def save(self, path: PathLike, *, covariance: ArrayLike | None = None, name: str = "theory") -> None:
        """Writes `to_yaml` to a file."""
        Path(path).write_text(self.to_yaml(covariance=covariance, name=name), encoding="utf-8")


def surrogate(
    function: Callable[..., Mapping[str, float]],
    parameters: Mapping[str, Sequence[float]],
    *,
    degree: int = 2,
    tolerance: float | Mapping[str, float] = 1e-4,
    seed: int = 1,
) -> Surrogate:
    """Samples `function`, which takes `parameters` by name and gives a dict of numbers, within their ranges.

    Each output becomes the simplest polynomial, or ratio of two, of at most `degree` that is within
    `tolerance`: a share of its spread, or a dict of absolute deviations. Fresh points then verify that.
    """
    ranges = {name: np.asarray(ends, dtype=np.float64) for name, ends in parameters.items()}
    _check_names(list(ranges))
    for name, ends in ranges.items():
        if not (ends.shape == (2,) and np.isfinite(ends).all() and ends[0] < ends[1]):
            raise InputError(f"`{name}` needs a finite range (low, high)")
    size, rng = len(ranges), np.random.default_rng(seed)
    if size == 0 or degree < 1 or (terms := math.comb(size + degree, size)) > _MOST_TERMS:
        raise InputError(
            f"a surrogate needs a parameter, a degree of 1 or more, and at most {_MOST_TERMS} terms"
        )
    # Chebyshev's density, which is highest at the edges, where polynomials go wrong first.
    points = np.cos(np.pi * rng.random((4 * terms, size)))
    corners = np.unique(rng.choice([-1.0, 1.0], (2 * terms, size)), axis=0)
    fresh = np.vstack([corners, rng.uniform(-1, 1, (2 * terms, size))])
    ratios, deviations = {}, {}
    for output, values in _sample(function, ranges, np.vstack([points, fresh])).items():
        if isinstance(tolerance, Mapping) and output not in tolerance:
            raise InputError(f"`tolerance` has no entry for `{output}`")
        allowed = tolerance[output] if isinstance(tolerance, Mapping) else tolerance * np.ptp(values)
        allowed = max(allowed, 1e-12 * np.abs(values).max())
        known, checks = np.split(values, [len(points)])
        for order, is_ratio in itertools.product(range(1, degree + 1), (False, True)):
            ratio = _fit(points, known, order, is_ratio)
            misses = np.nan_to_num(np.abs(ratio(fresh) - checks), nan=np.inf, posinf=np.inf)
            # With a margin, so that a form which only just fits these few points is not chosen.
            if np.abs(ratio(points) - known).max() <= allowed / 4 and misses.max() <= allowed / 2:
                break
        if not misses.max() <= allowed:
            raise InputError(
                f"the surrogate of `{output}` is off by {misses.max():.2g} "
                f"at {_at(ranges, fresh[misses.argmax()])}, "
                f"where {allowed:.2g} is allowed\n  help: raise `degree` or `tolerance`, or narrow the ranges"
            )
        ratios[output], deviations[output] = ratio, float(misses.max())
    return Surrogate(ranges, ratios, deviations)


def _at(ranges: dict[str, Floats], point: Floats) -> dict[str, float]:
    return {
        name: float(np.interp(u, [-1, 1], ends))
        for (name, ends), u in zip(ranges.items(), point, strict=True)
    }


def _sample(
    function: Callable[..., Mapping[str, float]], ranges: dict[str, Floats], points: Floats
) -> dict[str, Floats]:
    outputs: dict[str, list[float]] = {}
    for point in points:
        answer = function(**(at := _at(ranges, point)))
        if not (isinstance(answer, Mapping) and answer and set(answer) == set(outputs or answer)):
            raise InputError(
                f"the function must give a dict with the same names everywhere, but does not at {at}"
            )
        _check_names([*ranges, *answer])
        for name, value in answer.items():
            if np.ndim(value) > 0 or np.iscomplexobj(value) or not np.isfinite(value):
                raise InputError(f"`{name}` is {value} at {at}, which is no finite real number")
            outputs.setdefault(name, []).append(value)
    return {name: np.array(values, dtype=np.float64) for name, values in outputs.items()}


def _check_names(names: list[str]) -> None:
    for name in names:
        if not (isinstance(name, str) and name.isidentifier()) or names.count(name) > 1:
            raise InputError(
                f"`{name}` cannot be a name in a config\n  help: use distinct names of letters and _"
            )


def _powers(terms: list[tuple[int, ...]], points: Floats) -> Floats:
    return np.column_stack([points[:, list(term)].prod(axis=1) for term in terms])


def _fit(points: Floats, values: Floats, degree: int, is_ratio: bool) -> _Ratio:
    variables = range(points.shape[1])
    terms = [
        term for n in range(degree + 1) for term in itertools.combinations_with_replacement(variables, n)
    ]
    powers, scale = _powers(terms, points), np.abs(values).max() or 1.0
    rest = powers[:, 1 : len(terms) if is_ratio else 1]
    design, weights = np.hstack([powers, -(values / scale)[:, None] * rest]), np.ones(len(points))
    for _ in range(_REWEIGHTINGS if is_ratio else 1):
        solution = np.linalg.lstsq(design * weights[:, None], values / scale * weights, rcond=None)[0]
        weights = 1 / np.maximum(np.abs(1 + rest @ solution[len(terms) :]), 1e-6)
    return _Ratio(terms, scale * solution[: len(terms)], np.concatenate([[1.0], solution[len(terms) :]]))


def _square_root(covariance: ArrayLike, size: int) -> Floats:
    """L with L Lᵀ = covariance, and as many columns as its rank."""
    matrix = np.asarray(covariance, dtype=np.float64)
    if matrix.shape != (size, size) or not np.isfinite(matrix).all():
        raise InputError(
            f"the covariance must be {size} × {size} finite numbers, in the order of the outputs"
        )
    # As a correlation matrix, since outputs may differ by many powers of ten.
    errors = np.sqrt(np.abs(np.diag(matrix)))
    units = np.where(errors > 0, errors, 1.0)
    correlation = matrix / np.outer(units, units)
    if not np.allclose(correlation, correlation.T, rtol=0, atol=_ROUNDING):
        raise InputError("the covariance is not symmetric")
    eigenvalues, vectors = np.linalg.eigh(correlation)
    if eigenvalues[0] < -_ROUNDING * size:
        raise InputError(
            f"the covariance is indefinite: its correlation has the eigenvalue {eigenvalues[0]:.2g}"
        )
    kept = np.flatnonzero(eigenvalues > _ROUNDING * size)[::-1]
    root: Floats = errors[:, None] * vectors[:, kept] * np.sqrt(eigenvalues[kept])
    return root
