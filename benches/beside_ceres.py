"""Local GLW toys beside Ceres' TinySolver. Needs g++ and Debian's libceres-dev. See docs/performance.md."""

from __future__ import annotations

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from timing import run

TOYS = 1_000_000
REPEATS = 3


def main() -> None:
    record = run("fit", "belle_glw").record
    (measurement,) = record["measurements"].values()
    names = [value["name"] for value in measurement["values"]]
    errors = np.array(
        [np.hypot(*(error["plus"] for error in value["errors"])) for value in measurement["values"]]
    )
    correlation = np.eye(4)
    for pair in measurement["correlations"]:
        a, b = map(names.index, pair["values"])
        correlation[a, b] = correlation[b, a] = pair["total"]
    factor = np.linalg.cholesky(correlation * np.outer(errors, errors))

    with tempfile.TemporaryDirectory() as folder:
        peer, source = Path(folder, "peer"), Path(__file__).with_name("tiny_solver.cc")
        flags = ["-std=c++17", "-O3", "-march=native", "-DNDEBUG", "-I/usr/include/eigen3"]
        subprocess.run(["g++", *flags, str(source), "-o", str(peer)], check=True)
        totals = np.zeros(2)
        for phi3 in [5.0, 22.0, 84.5]:
            test = ["test", "belle_glw", "--fix", f"phi3={phi3}", "--method", "plugin", "--toy-fits", "local"]
            seconds = np.full(2, np.inf)
            for _ in range(REPEATS):
                ours = run(*test, "--sampling", "plain", "--toys", TOYS)
                truth = [*np.radians([phi3, ours.test["profiled"]["delta_B"]]), ours.test["profiled"]["r_B"]]
                text = " ".join(map(str, [TOYS, *factor.ravel(), *truth]))
                theirs, mean = map(float, subprocess.check_output([peer], input=text, text=True).split())
                seconds = np.minimum(seconds, [ours.seconds, theirs])
            toys = ours.test["toys"]["distributions"][0]
            centres = (np.sqrt(toys["edges"][1:]) + np.sqrt(toys["edges"][:-1])) ** 2 / 4
            means = f"mean Δχ² {np.average(centres, weights=toys['counts']):.3f} and {mean:.3f}"
            print(f"φ3 = {phi3}°: {seconds[0]:.2f} s, Ceres {seconds[1]:.2f} s; {means}")
            totals += seconds
    print(
        f"{3 * TOYS / totals[0]:.0f} toys a second, Ceres {3 * TOYS / totals[1]:.0f}: "
        f"{totals[1] / totals[0]:.2f} times"
    )


if __name__ == "__main__":
    main()
