"""Toys, diagnostics and large fits beside version 0.1.0, whose binary FLAVFIT_RELEASE names.

Arguments choose among the parts. See docs/performance.md.
"""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

import numpy as np
from timing import Run, choose, run, shared

LHCB = "examples/lhcb_gamma_2021.yaml"


def released(*arguments: object) -> Run:
    return run(*arguments, binary=os.environ["FLAVFIT_RELEASE"])


def compare(title: str, command: str, config: object) -> None:
    """The release checks no goodness of fit with toys, and so `fit` is told not to."""
    flags = ["--method", "wilks"] if command == "fit" else []
    ours, theirs = run(command, config, *flags), released(command, config)
    gap = ours.record["fit"]["chi2"] - theirs.record["fit"]["chi2"]
    print(f"  {title}: {ours.seconds:.2f} s, {ours.megabytes:.0f} MB; 0.1.0 {theirs.seconds:.1f} s,", end=" ")
    print(f"{theirs.megabytes:.0f} MB: {theirs.seconds / ours.seconds:.1f} times; χ² differs by {gap:.0e}")


def toys() -> None:
    """The cost of a given precision is the time times the variance."""
    for gamma in [57.2, 61.3]:
        test = ["test", shared(LHCB), "--fix", f"gamma={gamma}", "--method", "plugin", "--toys", 40_000]
        both = [run(*test), released(*test)]
        for name, done in zip(["today", "0.1.0"], both, strict=True):
            books = done.test["toys"]
            print(
                f"  γ = {gamma}°, {name}: p = {done.test['p_value']:.5f} ± {done.test['p_value_error']:.5f}",
                end=" ",
            )
            print(f"in {done.seconds:.1f} s; {books['missed']} of {books['audited']} audited toys missed")
        ours, theirs = (done.seconds * done.test["p_value_error"] ** 2 for done in both)
        print(f"    the same precision {theirs / ours:.1f} times as fast")


def diagnose() -> None:
    compare("52 parameters", "diagnose", shared(LHCB))


def table(folder: str, columns: dict[str, np.ndarray], parameters: list[str], keys: str) -> Path:
    rows = np.column_stack(np.broadcast_arrays(*columns.values()))
    np.savetxt(
        Path(folder, "rows.csv"), rows, fmt="%.6g", delimiter=",", header=",".join(columns), comments=""
    )
    config = Path(folder, "fit.yaml")
    config.write_text(
        f"parameters: {{{', '.join(parameters)}}}\nmeasurements: {{m: {{table: rows.csv, {keys}}}}}\n"
    )
    return config


def wave(folder: str, rows: int, *, correlated: bool) -> Path:
    x, noise = np.linspace(0, 10, rows), np.random.default_rng(1).standard_normal(rows)
    columns = {
        "x": x,
        "value": 3 * np.exp(-x / 2.5) * np.cos(1.3 * x) + 0.5 + 0.1 * noise,
        "stat": np.array(0.1),
    }
    keys = "formula: a*exp(-x/tau)*cos(w*x) + c"
    if correlated:
        columns["syst"], keys = 0.01 + 0.001 * x, keys + ", correlation: {syst: full}"
    ranges = {"a": [0, 10], "tau": [0.1, 10], "w": [0, 3], "c": [-5, 5]}
    return table(folder, columns, [f"{name}: {{range: {ends}}}" for name, ends in ranges.items()], keys)


def linear(folder: str, size: int, rows: int) -> Path:
    rng = np.random.default_rng(1)
    design = rng.standard_normal((rows, size)).round(3)
    columns = {f"x{k}": design[:, k] for k in range(size)}
    columns |= {
        "value": design @ rng.standard_normal(size) + rng.standard_normal(rows),
        "stat": np.array(1.0),
    }
    formula = " + ".join(f"p{k}*x{k}" for k in range(size))
    return table(folder, columns, [f"p{k}: {{}}" for k in range(size)], f"formula: {formula}")


def long() -> None:
    with tempfile.TemporaryDirectory() as folder:
        compare("20,000 rows", "fit", wave(folder, 20_000, correlated=False))
        for correlated in [False, True]:
            for rows in [10_000, 100_000, 1_000_000]:
                done = run("fit", wave(folder, rows, correlated=correlated), "--method", "wilks")
                print(
                    f"  {rows} rows{', correlated' * correlated}: "
                    f"{done.seconds:.1f} s, {done.megabytes:.0f} MB"
                )


def dense() -> None:
    """Version 0.1.0 refuses 500 parameters that every row depends on, so the comparison has 200."""
    with tempfile.TemporaryDirectory() as folder:
        compare("200 parameters", "fit", linear(folder, 200, 300))
        for size, rows in [(500, 500), (500, 1000), (1000, 2000)]:
            done = run("fit", linear(folder, size, rows), "--method", "wilks")
            print(f"  {size} parameters, {rows} rows: {done.seconds:.1f} s, {done.megabytes:.0f} MB")


if __name__ == "__main__":
    choose([toys, diagnose, long, dense])
