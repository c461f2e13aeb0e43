"""Runs every shipped config with two flavfit binaries, and compares their records and CPU times.

    python benches/compare_release.py OLD NEW --cache DIR [--only 'ckm*']

Deterministic numbers must agree to `--tolerance` times their error, and toy results to `--sigmas` times
their combined Monte Carlo error. Text and counts must be equal, and NEW may add fields. What a correct
fitter is free to choose (its number of starts, one of several equal minima along a profile, the points
that it adds to a curve) is shown with `--remarks`, and is no difference. A difference gives status 1.
"""

import argparse
import fnmatch
import hashlib
import itertools
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

Json = Any

# The wording of messages is not promised, and the rest describes the run, not its result.
NOT_COMPARED = {"version", "command", "config", "notes", "warnings", "warning_details"}
CHI2_FIELDS = {"chi2", "chi2_min", "delta_chi2", "observed"}
# These have an error of order one.
UNITLESS_FIELDS = {"pull", "sigma", "matrix", "p_value", "level"}
TOY_BOOKKEEPING = ("total", "failed", "audited", "missed", "miss_rate")


def run(binary: Path, config: str, threads: int, *flags: str) -> Json:
    """The record of one config, and the CPU seconds that it took."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [str(binary), "run", config, "--json", "--no-plots", "--threads", str(threads), *flags]
        before = os.times()
        ran = subprocess.run(command, cwd=scratch, capture_output=True, encoding="utf-8", check=False)
        after = os.times()
    if ran.returncode != 0:
        raise RuntimeError(f"{binary} ended with status {ran.returncode}: {ran.stderr.strip()}")
    seconds = after.children_user + after.children_system - before.children_user - before.children_system
    return {"seconds": seconds, "record": json.loads(ran.stdout)}


def cached_run(binary: Path, config: str, threads: int, cache: Path | None) -> Json:
    if cache is None:
        return run(binary, config, threads)
    # The digest keeps one binary's results from standing in for another's.
    key = [hashlib.sha256(binary.read_bytes()).hexdigest(), threads]
    path = cache / f"{config}.json"
    if path.is_file() and (stored := json.loads(path.read_text(encoding="utf-8")))["key"] == key:
        return stored
    result = {"key": key, **run(binary, config, threads)}
    cache.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(result), encoding="utf-8")
    return result


def is_number(value: Json) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def without(part: Json, *keys: str) -> Json:
    return {key: value for key, value in part.items() if key not in keys}


def width(intervals: Json) -> float:
    """Half the widest piece of the first interval, which stands for the error."""
    return max(((r["high"] - r["low"]) / 2 for each in intervals[:1] for r in each["ranges"]), default=0.0)


def area(polygon: Json) -> float:
    return abs(sum(a[0] * b[1] - a[1] * b[0] for a, b in itertools.pairwise(polygon + polygon[:1]))) / 2


class Comparison:
    """The differences between two records."""

    def __init__(self, old: Json, new: Json, tolerance: float, sigmas: float) -> None:
        self.tolerance, self.sigmas = tolerance, sigmas
        self.differences: list[str] = []
        self.remarks: list[str] = []
        self.variables = old["variables"]
        self.errors = old["fit"]["solutions"][0]["errors"] if old.get("fit") else {}
        self.plain("warnings (count)", len(old["warnings"]), len(new["warnings"]))
        self.plain("", without(old, *NOT_COMPARED, "fit", "scans", "hypotheses"), new)
        if old.get("fit"):
            self.fit(old["fit"], new["fit"])
        for section, compare in [("scans", self.scan), ("hypotheses", self.hypothesis)]:
            for name, part in old[section].items():
                if name in new[section]:
                    compare(f"{section}.{name}", part, new[section][name])
                else:
                    self.differences.append(f"{section}.{name}: missing")

    def within(self, path: str, old: Json, new: Json, allowed: float) -> None:
        if is_number(old) and is_number(new):
            if not abs(new - old) <= allowed + 1e-9 * abs(old):
                self.differences.append(f"{path}: {old:.9g} became {new:.9g} (allowed: ±{allowed:.2g})")
        elif old != new:
            self.differences.append(f"{path}: {old!r:.80} became {new!r:.80}")

    def pairs(self, path: str, old: Json, new: Json) -> list[tuple[str, Json, Json]]:
        if len(old) != len(new):
            self.differences.append(f"{path}: {len(old)} entries became {len(new)}")
            return []
        return [(f"{path}[{k}]", a, b) for k, (a, b) in enumerate(zip(old, new, strict=True))]

    def plain(self, path: str, old: Json, new: Json, error: float = 0.0, field: str = "") -> None:
        """Compares deterministic parts. A number with no known error is judged by its own size."""
        if isinstance(old, dict) and isinstance(new, dict):
            # A spectrum has a list of errors, and its numbers are judged by their own size.
            stated_error = old["error"] if is_number(old.get("error")) else 0.0
            for key, value in old.items():
                self.plain(f"{path}.{key}".lstrip("."), value, new.get(key), stated_error or error, key)
        elif isinstance(old, list) and isinstance(new, list):
            for where, a, b in self.pairs(path, old, new):
                self.plain(where, a, b, error, field)
        elif not isinstance(old, float):
            self.within(path, old, new, 0.0)
        elif field in CHI2_FIELDS:
            # A shift by x standard deviations changes Δχ² by 2x√Δχ².
            self.within(path, old, new, self.tolerance * max(1.0, 2 * math.sqrt(abs(old))))
        else:
            self.within(path, old, new, self.tolerance * (field in UNITLESS_FIELDS or error or abs(old)))

    def remark_from(self, start: int) -> None:
        """Turns the differences found since there were `start` of them into remarks."""
        self.remarks += self.differences[start:]
        del self.differences[start:]

    def unwrapped(self, name: str, old: Json, new: Json) -> Json:
        """The image of a periodic value that lies nearest to the old one."""
        period = self.variables.get(name, {}).get("period")
        if period and is_number(old) and is_number(new):
            return old + math.remainder(new - old, period[1] - period[0])
        return new

    def fit(self, old: Json, new: Json) -> None:
        self.plain("fit", without(old, "solutions", "starts", "correlation", "pulls"), new)
        for path, a, b in self.pairs("fit.pulls", old["pulls"], new["pulls"]):
            # Along a flat direction the predictions may move, but the pulls may not.
            self.plain(path, without(a, "predicted") if old["solutions"][0]["flat"] else a, b)
        start = len(self.differences)
        self.plain("fit.starts", old["starts"], new["starts"])
        self.remark_from(start)
        for path, solution, same_rank in self.pairs("fit.solutions", old["solutions"], new["solutions"]):
            # Solutions of equal χ² have no order.
            twin = min(new["solutions"], key=lambda other, own=solution: self.distance(own, other))
            self.plain(path, without(solution, "values", "errors"), twin)
            for name, error in solution["errors"].items():
                # A quantity that the model makes constant has only rounding noise for an error.
                floor = 1e-7 * abs(solution["values"][name] or 0.0)
                self.plain(f"{path}.errors.{name}", error, twin["errors"].get(name), max(error or 0.0, floor))
            for name, value in solution["values"].items():
                start, theirs = len(self.differences), self.unwrapped(name, value, twin["values"].get(name))
                error = solution["errors"].get(name) or max(abs(value), 1e-6)
                self.plain(f"{path}.values.{name}", value, theirs, error)
                if solution["flat"] and name not in solution["errors"]:
                    self.remark_from(start)
            if solution is old["solutions"][0]:
                start = len(self.differences)
                self.plain("fit.correlation", old["correlation"], new["correlation"])
                if twin is not same_rank:
                    self.remark_from(start)

    def distance(self, old: Json, new: Json) -> float:
        shifts = (
            (self.unwrapped(name, value, new["values"].get(name, value)) - value)
            / (old["errors"].get(name) or abs(value) or 1.0)
            for name, value in old["values"].items()
        )
        return math.hypot(old["chi2"] - new["chi2"], *shifts)

    def profiled(self, path: str, old: Json, new: Json) -> None:
        start = len(self.differences)
        for name, values in old["profiled"].items():
            self.plain(f"{path}.profiled.{name}", values, new["profiled"].get(name), self.errors.get(name, 0))
        self.remark_from(start)

    def toy_number(self, path: str, old: Json, new: Json, *errors: float | None) -> None:
        self.within(path, old, new, self.sigmas * math.hypot(*(error or 0.0 for error in errors)))

    def hypothesis(self, path: str, old: Json, new: Json) -> None:
        self.profiled(path, old, new)
        if "toys" not in old:
            self.plain(path, without(old, "profiled"), new)
            return
        from_toys = ("p_value", "p_value_error", "p_value_is_bound", "log10_p", "sigma", "toys")
        self.plain(path, without(old, "profiled", *from_toys), new)
        errors = [part.get("p_value_error") for part in (old, new)]
        self.toy_number(f"{path}.p_value", old["p_value"], new["p_value"], *errors)
        self.toy_summary(f"{path}.toys", old["toys"], new["toys"])

    def scan(self, path: str, old: Json, new: Json) -> None:
        spans = [max(axis) - min(axis) for axis in old["axes"]]
        error = width(old["intervals"]) or min(spans) / 10
        self.profiled(path, old, new)
        start = len(self.differences)
        self.plain(f"{path}.curve", old.get("curve"), new.get("curve"), error)
        if old.get("curve", {}).get("at") != new.get("curve", {}).get("at"):
            self.remark_from(start)
        start = len(self.differences)
        for where, a, b in self.pairs(f"{path}.best", old["best"], new["best"]):
            b = min(new["best"], key=lambda other, own=a: math.dist(own, other))
            self.plain(where, a, b, error)
        # Any point along a band is a best fit.
        if old["dof"] < len(old["over"]):
            self.remark_from(start)
        for where, a, b in self.pairs(f"{path}.contours", old.get("contours", []), new.get("contours", [])):
            # The corners of a polygon are the fitter's choice, but the area is not. Toys blur it more.
            self.plain(where, without(a, "polygons"), b)
            areas = [sorted(map(area, contour["polygons"])) for contour in (a, b)]
            share = 0.2 if "toys" in old else 10 * self.tolerance
            for piece, ours, theirs in self.pairs(f"{where}.areas", *areas):
                self.within(piece, ours, theirs, share * sum(areas[0]))
        rest = without(old, "profiled", "curve", "best", "contours")
        if "toys" in old:
            self.toy_scan(path, rest, new, error)
        else:
            self.plain(path, rest, new, error)

    def toy_scan(self, path: str, old: Json, new: Json, error: float) -> None:
        from_toys = ("p_value", "p_value_error", "p_value_is_bound", "intervals", "expected", "toys")
        self.plain(path, without(old, *from_toys), new, error)
        self.toy_summary(f"{path}.toys", old["toys"], new["toys"])
        toys = old["toys"]["per_point"]
        for k, (where, a, b) in enumerate(self.pairs(f"{path}.p_value", old["p_value"], new["p_value"])):
            self.toy_number(where, a, b, old["p_value_error"][k], new["p_value_error"][k], 1 / toys)
        edge_error = 0.0
        for level, ours, theirs in self.pairs(f"{path}.intervals", old["intervals"], new["intervals"]):
            for where, a, b in self.pairs(f"{level}.ranges", ours["ranges"], theirs["ranges"]):
                self.plain(where, without(a, "low", "high", "low_error", "high_error"), b, error)
                for end in ("low", "high"):
                    errors = [a.get(f"{end}_error"), b.get(f"{end}_error")]
                    edge_error = max(edge_error, errors[0] or 0.0)
                    self.toy_number(f"{where}.{end}", a[end], b[end], *errors, self.tolerance * error)
        # Expected limits have no stored errors. They come from the toys of the observed one, so take its.
        for band, a, b in self.pairs(f"{path}.expected", old.get("expected", []), new.get("expected", [])):
            for where, ours, theirs in self.pairs(f"{band}.limits", a["limits"], b["limits"]):
                self.toy_number(where, ours, theirs, edge_error, edge_error, self.tolerance * error)
            # CLs divides by the background's tail, which is this share of the toys.
            tail = toys * math.erfc(-a["sigma"] / math.sqrt(2)) / 2
            for where, ours, theirs in self.pairs(f"{band}.p_value", a["p_value"], b["p_value"]):
                self.toy_number(where, ours, theirs, 2 * math.sqrt(((ours or 0.0) + 1 / tail) / tail))

    def toy_summary(self, path: str, old: Json, new: Json) -> None:
        self.plain(path, without(old, *TOY_BOOKKEEPING, "distributions"), new)
        start = len(self.differences)
        self.plain(path, {key: old[key] for key in TOY_BOOKKEEPING}, new)
        self.remark_from(start)
        self.toy_number(f"{path}.failed", old["failed"], new["failed"], math.sqrt(2 * old["failed"] + 1))
        for a in old["distributions"]:
            same = [b for b in new["distributions"] if (b["at"], b["edges"]) == (a["at"], a["edges"])]
            if not same:
                self.remarks.append(f"{path}.distributions: none with the same bins at {a['at']}")
                continue
            # Kolmogorov's distance. Each cumulative share has a binomial error of at most 1/(2√n).
            sizes = [sum(each["counts"]) or 1 for each in (a, same[0])]
            steps = (x / sizes[0] - y / sizes[1] for x, y in zip(a["counts"], same[0]["counts"], strict=True))
            distance = max(map(abs, itertools.accumulate(steps)), default=0.0)
            errors = [0.5 / math.sqrt(size) for size in sizes]
            self.toy_number(f"{path}.distributions at {a['at']}: distance", 0.0, distance, *errors)


def show(lines: list[str], most: int) -> None:
    for line in lines[:most]:
        print(f"    {line}")
    if len(lines) > most:
        print(f"    and {len(lines) - most} more")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("old", type=Path, help="the released binary")
    parser.add_argument("new", type=Path, help="the binary to check")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the results of OLD")
    parser.add_argument("--only", default="*", help="a pattern for the names of the configs")
    parser.add_argument("--tolerance", type=float, default=1e-3, help="in errors (default: %(default)s)")
    parser.add_argument("--sigmas", type=float, default=4.0, help="for toys (default: %(default)s)")
    parser.add_argument("--threads", type=int, default=1, help="for each run (default: %(default)s)")
    parser.add_argument("--most", type=int, default=10, help="lines for each config (default: %(default)s)")
    parser.add_argument("--remarks", action="store_true", help="also show what is free to differ")
    parser.add_argument(
        "--wilks", action="store_true", help="run NEW by Wilks' theorem, if OLD is before 0.4"
    )
    flags = parser.parse_args()
    binaries = flags.old.resolve(), flags.new.resolve()

    listed = json.loads(subprocess.check_output([binaries[0], "list", "--json"], encoding="utf-8"))
    configs = fnmatch.filter([entry["name"] for entry in listed["configs"]], flags.only)
    if not configs:
        parser.error(f"no shipped config matches {flags.only}")
    differing, totals = 0, [0.0, 0.0]
    print(f"{'config':32}{'old CPU s':>10}{'new CPU s':>10}{'ratio':>7}  differences")
    for config in configs:
        try:
            old = cached_run(binaries[0], config, flags.threads, flags.cache)
            new = run(binaries[1], config, flags.threads, *(["--method", "wilks"] if flags.wilks else []))
            found = Comparison(old["record"], new["record"], flags.tolerance, flags.sigmas)
        except (RuntimeError, KeyError) as error:
            differing += 1
            print(f"{config:32}cannot be compared: {error!r}", flush=True)
            continue
        differing += bool(found.differences)
        totals = [totals[0] + old["seconds"], totals[1] + new["seconds"]]
        # The clock ticks in hundredths of a second.
        ratio = f"{new['seconds'] / old['seconds']:.2f}" if old["seconds"] >= 0.1 else "-"
        print(f"{config:32}{old['seconds']:10.2f}{new['seconds']:10.2f}{ratio:>7}  {len(found.differences)}")
        show(found.differences, flags.most)
        if flags.remarks:
            show([f"(remark) {remark}" for remark in found.remarks], flags.most)
        sys.stdout.flush()
    print(f"{'all':32}{totals[0]:10.2f}{totals[1]:10.2f}{totals[1] / (totals[0] or math.nan):7.2f}")
    print(f"{differing} of {len(configs)} configs differ")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
