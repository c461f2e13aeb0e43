"""Fits of events beside RooFit's vectorised back end, with `root-config` on the path.

Arguments choose among the parts. See docs/performance.md.
"""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from timing import ROOT, choose, fastest, run


def config(folder: str, size: float, *, simulated: bool = False) -> Path:
    truth = {"S": 0.4 * size, "B": 0.6 * size, "mean": 3.686, "sigma": 0.03, "slope": -2}
    ranges = {
        "S": [0, 2 * size],
        "B": [0, 2 * size],
        "mean": [3.5, 3.9],
        "sigma": [0.005, 0.2],
        "slope": [-20, 20],
    }
    components = {
        "peak": {"yield": "S", "shape": "crystal_ball(M, mean, sigma, 1.5, 3)"},
        "rest": {"yield": "B", "shape": "exp(slope * M)"},
    }
    events = {"simulate": truth} if simulated else "events.csv"
    mass = {"events": events, "observables": {"M": [3.5, 3.9]}, "components": components}
    path, parameters = Path(folder, "mass.yaml"), {name: {"range": ends} for name, ends in ranges.items()}
    path.write_text(json.dumps({"parameters": parameters, "measurements": {"mass": mass}}))
    return path


def root_config(*flags: str) -> list[str]:
    return subprocess.check_output(["root-config", *flags], text=True).split()


def roofit() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program, rpath = Path(folder, "roofit"), "-Wl,-rpath," + root_config("--libdir")[0]
        flags = [*root_config("--cflags", "--libs"), "-lRooFit", "-lRooFitCore", rpath]
        source = ROOT / "benches/roofit.cc"
        subprocess.run([os.environ.get("CXX", "c++"), "-O2", source, "-o", program, *flags], check=True)
        printed = subprocess.check_output([program, "1e6", "300", Path(folder, "events.csv")], text=True)
        theirs = json.loads(printed.splitlines()[-1])
        whole, reading = (fastest(command, config(folder, 1e6)) for command in ("fit", "check"))
        best, fit = whole.record["fit"]["solutions"][0], whole.seconds - reading.seconds
        print(f"  signal: {best['values']['S']:.0f} ± {best['errors']['S']:.0f};", end=" ")
        print(f"RooFit {theirs['S']:.0f} ± {theirs['error']:.0f}, in {theirs['fit']:.2f} s")
        print(f"  search, fit and errors: {fit:.2f} s, {theirs['fit'] / fit:.1f} times")
        print(f"  the whole command: {whole.seconds:.2f} s, {theirs['fit'] / whole.seconds:.1f} times")
        test = ["test", config(folder, 1e3, simulated=True), "--fix", "mean=3.686", "--method", "plugin"]
        for fits in ("local", "global"):
            rate = 20_000 / run(*test, "--toys", 20_000, "--toy-fits", fits).seconds
            print(
                f"  {fits} toys: {rate:.0f} /s; RooFit {theirs['toys']:.0f} /s: "
                f"{rate / theirs['toys']:.1f} times"
            )


def growth() -> None:
    rng = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        for size in [10**5, 10**6, 10**7]:
            masses = np.where(
                rng.random(size) < 0.4, rng.normal(3.686, 0.03, size), rng.uniform(3.5, 3.9, size)
            )
            Path(folder, "events.csv").write_text("M\n" + "\n".join(map(str, masses.round(7).tolist())))
            done = run("fit", config(folder, size))
            print(f"  {size} events: {done.seconds:.2f} s, {done.megabytes:.0f} MB")


if __name__ == "__main__":
    choose([roofit, growth])
