"""Workspaces beside NextStat and pyhf with JAX, in CPU time. See docs/performance.md."""

from __future__ import annotations

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from timing import choose, fastest, run, shared

NAMES = ["belle2_knunu", "atlas_fourtop"]


def timed(work: Callable[..., Any], *arguments: Any, **keys: Any) -> tuple[float, Any]:
    start = time.process_time()
    answer = work(*arguments, **keys)
    return time.process_time() - start, answer


def workspaces() -> list[tuple[Path, str]]:
    """Each with its parameter of interest."""
    paths = [shared(f"data/workspaces/{name}.json") for name in NAMES]
    return [(path, json.loads(path.read_text())["measurements"][0]["config"]["poi"]) for path in paths]


def compare(path: Path, poi: str, fit: float, test: float, cls: float) -> None:
    """The peer's times leave out reading. Ours are of whole commands, with the search for all minima."""
    whole, tested = fastest("fit", path), fastest("scan", path, poi, "--at", 1, "--method", "asymptotic_cls")
    print(f"  {path.stem}: CLs = {tested.record['scans'][poi]['p_value'][0]:.4f}; theirs {cls:.4f}")
    for task, ours, theirs in [("fit", whole.seconds, fit), ("fit and test", tested.seconds, fit + test)]:
        print(f"    {task}: {ours:.2f} s; theirs {theirs:.2f} s: {theirs / ours:.1f} times", flush=True)


def nextstat() -> None:
    import nextstat

    nextstat.set_threads(1)
    for path, poi in workspaces():
        model = nextstat.from_pyhf(path.read_text())
        fit, _ = timed(nextstat.fit, model)
        compare(path, poi, fit, *timed(nextstat.hypotest, 1.0, model))
        # It draws so many toys with the signal and as many without, and fits each twice.
        theirs = 2 * 10 / timed(nextstat.hypotest_toys, 1.0, model, n_toys=10)[0]
        for fits in ("local", "global"):
            done = run(
                "test", path, "--fix", f"{poi}=1", "--method", "plugin", "--toys", 500, "--toy-fits", fits
            )
            ours = done.test["toys"]["total"] / done.seconds
            print(
                f"    {fits} toys: {ours:.1f} /s; theirs {theirs:.2f} /s: {ours / theirs:.1f} times",
                flush=True,
            )


def pyhf() -> None:
    import pyhf

    # Its default minimiser, which gives no errors.
    pyhf.set_backend("jax")
    for path, poi in workspaces():
        workspace = pyhf.Workspace(json.loads(path.read_text()))
        model = workspace.model()
        data = workspace.data(model)
        # The first fit compiles the model, which is not counted.
        pyhf.infer.mle.fit(data, model)
        fit, _ = timed(pyhf.infer.mle.fit, data, model)
        compare(path, poi, fit, *timed(pyhf.infer.hypotest, 1.0, data, model))


if __name__ == "__main__":
    choose([nextstat, pyhf])
