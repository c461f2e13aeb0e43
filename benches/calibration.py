"""What the default method costs, beside Wilks' theorem and beside toys at every point.

FLAVFIT_RELEASE names the binary of version 0.3. Arguments choose among the parts. See docs/performance.md.
"""

from __future__ import annotations

import os
import tempfile

from beside_release import linear as linear_config
from timing import choose, fastest, run, shared


def beside_wilks(title: str, *arguments: object) -> None:
    auto, wilks = (fastest(*arguments, "--method", method, repeats=5) for method in ["auto", "wilks"])
    results = [*auto.record["scans"].values(), *auto.record["hypotheses"].values(), auto.record["fit"]]
    words = ", ".join(sorted({result["calibration"] for result in results if "calibration" in result}))
    print(f"  {title} ({words}): {auto.seconds:.2f} s; Wilks {wilks.seconds:.2f} s:", end=" ")
    print(f"{auto.seconds / wilks.seconds:.2f} times as long")


def glw() -> None:
    """The toys of the release cover two of the five scans, and neither plane."""
    ours = [run("run", "belle_glw", "--seed", seed).seconds for seed in range(1, 11)]
    theirs = min(run("run", "belle_glw_toys", binary=os.environ["FLAVFIT_RELEASE"]).seconds for _ in range(3))
    print(f"  belle_glw with ten seeds: {min(ours):.2f} to {max(ours):.2f} s;", end=" ")
    print(f"belle_glw_toys of 0.3 {theirs:.1f} s: {sum(ours) / len(ours) / theirs:.2f} times as long")


def world() -> None:
    for name in ["ckm_pdg_2026", "gamma_world_2025"]:
        beside_wilks(name, "run", shared(f"examples/{name}.yaml"))


def linear() -> None:
    with tempfile.TemporaryDirectory() as folder:
        config = linear_config(folder, 60, 200)
        with config.open("a") as text:
            text.write("scans: {p0: {over: p0, range: [-5, 5]}}\nhypotheses: {zero: {fix: {p1: 0}}}\n")
        beside_wilks("60 linear parameters", "run", config)


if __name__ == "__main__":
    choose([glw, world, linear])
