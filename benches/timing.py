"""What the benchmarks share: a command's CPU time and memory on one thread. See docs/performance.md."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
FLAVFIT = os.environ.get("FLAVFIT", str(ROOT / "target/release/flavfit"))


@dataclass
class Run:
    seconds: float
    megabytes: float
    record: dict[str, Any]

    @property
    def test(self) -> dict[str, Any]:
        """The only hypothesis of the record."""
        (test,) = self.record["hypotheses"].values()
        return dict(test)


def shared(path: str) -> Path:
    """A file in the folder of reference material."""
    if "FLAVFIT_SHARED" not in os.environ:
        sys.exit("FLAVFIT_SHARED must name the folder of reference material")
    return Path(os.environ["FLAVFIT_SHARED"]) / path


def run(*arguments: object, binary: str = FLAVFIT) -> Run:
    """One whole command, with its user and system time, from GNU time."""
    with tempfile.TemporaryDirectory() as folder:
        usage = Path(folder, "usage")
        options = ["--threads", "1", "--no-plots", "--json", "--quiet", "--out", folder]
        command = ["time", "--format=%U %S %M", f"--output={usage}", binary, *map(str, arguments), *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(done.stderr)
        user, system, kilobytes = map(float, usage.read_text().split())
    return Run(user + system, kilobytes * 1.024e-3, json.loads(done.stdout))


def fastest(*arguments: object, repeats: int = 3) -> Run:
    return min((run(*arguments) for _ in range(repeats)), key=lambda done: done.seconds)


def choose(parts: Sequence[Callable[[], None]]) -> None:
    """Runs the parts that the command line names, or else all."""
    for part in parts:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(part.__name__, flush=True)
            part()
