"""Small p-values from 20,000 weighted toys, over many seeds. See docs/performance.md."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats
from timing import choose, run, shared

FIVE_SIGMA = 2 * stats.norm.sf(5)


def study(title: str, config: object, fix: str, truth: float | None, seeds: int = 100) -> None:
    test = ["test", config, "--fix", fix, "--method", "plugin", "--toys", 20_000]
    # A count would otherwise be summed.
    runs = [run(*test, "--sampling", "importance", "--seed", seed) for seed in range(seeds)]
    p, error = (np.array([done.test[key] for done in runs]) for key in ["p_value", "p_value_error"])
    text = f"  {title}: Δχ² = {runs[0].test['delta_chi2']:.2f}, p = {p.mean():.3g}, "
    text += f"error {np.mean(error / p):.1%}"
    if truth:
        text += f"; mean/true {p.mean() / truth:.3f}, "
        text += f"{np.sum(abs(p - truth) < 2 * error)} of {seeds} within 2 errors"
    print(f"{text}; {np.mean([done.seconds for done in runs]):.2f} s each", flush=True)


def study_of(title: str, config: dict[str, Any], fix: str, truth: float | None, seeds: int = 100) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case.yaml")
        path.write_text(json.dumps(config))
        study(title, path, fix, truth, seeds)


def linear() -> None:
    """Each value measures one parameter less the next, or that one alone."""
    for values, size, held in [(4, 3, 1), (150, 52, 1), (150, 52, 2), (150, 52, 5), (150, 52, 10)]:
        design = np.eye(size)[np.arange(values) % size]
        design[size:] -= 0.5 * np.roll(design[size:], 1, axis=1)
        covariance = np.linalg.inv(design.T @ design)[:held, :held]
        best = np.r_[np.ones(held), np.zeros(size - held)]
        best *= np.sqrt(stats.chi2.isf(FIVE_SIGMA, held) / np.linalg.inv(covariance).sum())
        formulas = [" + ".join(f"{row[k]}*x{k}" for k in np.flatnonzero(row)) for row in design]
        rows = [
            {"formula": text, "value": f"{x} +- 1"} for text, x in zip(formulas, design @ best, strict=True)
        ]
        config = {"parameters": {f"x{k}": {} for k in range(size)}, "measurements": {"m": {"values": rows}}}
        fix = ",".join(f"x{k}=0" for k in range(held))
        study_of(f"{values} values, {held} held", config, fix, FIVE_SIGMA)


def count() -> None:
    config = {
        "parameters": {"s": {"range": [0, 50]}},
        "measurements": {"m": {"values": {"s + 1": {"count": 10}}}},
    }
    study_of("10 events over 1", config, "s=0", stats.poisson.sf(9, 1))


def glw() -> None:
    """The true value is from an independent calculation."""
    study("r_B = 0", "belle_glw", "r_B=0", 7.30e-5)


def bump() -> None:
    shape = np.exp(-((np.arange(150) - 70) ** 2) / 8)
    data = shape * np.sqrt(34 / (shape @ shape))
    rows = [{"variables": {"x": x}, "value": f"{y:.6f} +- 1"} for x, y in enumerate(data)]
    parameters = {"a": {"range": [0, 50]}, "m": {"range": [0, 149]}}
    config = {
        "parameters": parameters,
        "measurements": {"m": {"formula": "a*exp(-(x - m)^2/8)", "values": rows}},
    }
    study_of("anywhere in 150 bins", config, "a=0", None, seeds=3)


def lhcb() -> None:
    for gamma in [81.6, 87]:
        study(f"γ = {gamma}°", shared("examples/lhcb_gamma_2021.yaml"), f"gamma={gamma}", None, seeds=2)


if __name__ == "__main__":
    choose([linear, count, glw, bump, lhcb])
