"""Loading an analysis, and the questions that it answers."""

from __future__ import annotations

import json
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _events, _native
from ._arguments import (
    BandKeys,
    CoverageKeys,
    Edits,
    Level,
    Method,
    Names,
    PathLike,
    ScanKeys,
    TestKeys,
    Value,
    edits_to_json,
    given,
    listed,
    to_json,
)
from ._errors import FitWarning, InputError
from ._result import Result
from ._watch import Progress, watch
from .record import Floats

if TYPE_CHECKING:
    from distributed import Client

# Python hears Ctrl-C between blocks of this many points.
_BLOCK = 4096
_MOST_THREADS = 4096
_MOST_EXPERIMENTS = 10**9


def load(
    config: PathLike | Mapping[str, Any],
    *,
    name: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
    **edits: Unpack[Edits],
) -> Analysis:
    """Reads a config from a path, the name of a shipped config, or a dict with the keys of a config.

    `name` names the result folders of a dict. `threads` and `progress` set those attributes of the analysis.
    The other arguments change the config, as the command line's flags of the same names do.
    An array, a dict of arrays or a data frame can stand for a file of events, in `events` or in a dict.
    """
    if isinstance(config, Mapping):
        with _events.Held() as held:
            text = to_json(held.in_config(config))
            return load_yaml(text, name=name, threads=threads, progress=progress, **edits)
    if name is not None:
        raise InputError("a config from a file is named after that file, so it takes no `name`")
    with _events.Held() as held:
        return Analysis(_native.Analysis.load(config, edits_to_json(held.in_edits(edits))), threads, progress)


def load_yaml(
    text: str,
    *,
    name: str | None = None,
    threads: int | None = None,
    progress: Progress = None,
    **edits: Unpack[Edits],
) -> Analysis:
    """As `load`, from the text of a config. Paths in it start from the current folder."""
    with _events.Held() as held:
        native = _native.Analysis.from_yaml(text, name or "analysis", edits_to_json(held.in_edits(edits)))
    return Analysis(native, threads, progress)


class Analysis:
    """A config that has been read and checked; see `load`. The search for its solutions runs only once.

    Calls that may run toys take two further arguments, neither of which changes any number:
    `client`, a `dask.distributed.Client` whose workers then run the toys, and `checkpoint`, a file that
    progress is saved to, and that is resumed if it exists.
    """

    __module__ = "flavfit"

    threads: int | None
    """The threads that a call uses; all cores if `None`."""
    progress: Progress
    """Whether to show a bar (by default, in a terminal or a notebook), or a function of task, done, total."""

    def __init__(self, native: _native.Analysis, threads: int | None, progress: Progress) -> None:
        self._native = native
        self._compiled: _native.Function | None = None
        self.threads = threads
        self.progress = progress

    def __reduce__(self) -> tuple[Any, ...]:
        return Analysis, (self._native, self.threads, None if callable(self.progress) else self.progress)

    def __repr__(self) -> str:
        return f"<flavfit.Analysis {self.name!r}>"

    @property
    def name(self) -> str:
        """The config's name, which names the folders of its results."""
        return self._native.name()

    def check(self) -> Result:
        """Audits the inputs, with no fit."""
        result = Result(self._native.check())
        _warn(result.warnings, depth=1)
        return result

    def fit(self, *, toys: int | None = None) -> Result:
        """Finds every solution, with the pulls and the goodness of fit, which `toys` calibrate."""
        return self._ask("fit" if toys is None else {"goodness": {"toys": _toys(toys)}})

    def run(
        self,
        *,
        diagnose: bool = False,
        toys: int | None = None,
        client: Client | None = None,
        checkpoint: PathLike | None = None,
    ) -> Result:
        """Fits, then runs every scan and hypothesis of the config. `toys` replaces its numbers of toys."""
        return self._ask({"run": {"diagnose": diagnose, "keys": given({"toys": toys})}}, client, checkpoint)

    def scan(
        self,
        *names: str,
        client: Client | None = None,
        checkpoint: PathLike | None = None,
        **keys: Unpack[ScanKeys],
    ) -> Result:
        """Runs the config's scan of this name, or scans one or two parameters or quantities.

        The keys are those of a config's scan: `range`, `points`, `at`, `levels`, `method`, `toys` and so on.
        """
        return self._ask({"scan": {"names": names, "keys": given(keys)}}, client, checkpoint)

    def theory(self, *names: str, **keys: Unpack[ScanKeys]) -> Result:
        """Runs such a scan under each treatment of theory errors, with a figure that compares them."""
        return self._ask({"theory": {"names": names, "keys": given(keys)}})

    def test(
        self,
        name: str | None = None,
        *,
        client: Client | None = None,
        checkpoint: PathLike | None = None,
        **keys: Unpack[TestKeys],
    ) -> Result:
        """Tests the config's hypothesis of this name, or the one that `fix` gives, or else all of them.

        The keys are those of a config's hypothesis: `fix`, `dof`, `sides`, `method`, `toys` and so on.
        """
        return self._ask({"test": {"name": name, "keys": given(keys)}}, client, checkpoint)

    def predict(self, *names: str, levels: Level | Sequence[Level] | None = None) -> Result:
        """Gives names or formulas with their profile intervals; by default every quantity."""
        return self._ask({"predict": {"names": names, "keys": given({"levels": levels})}})

    def diagnose(self, *names: str) -> Result:
        """Gives leave-one-out pulls, and the error budgets and indirect predictions of `names`."""
        return self._ask({"diagnose": {"names": names}})

    def band(self, name: str, **keys: Unpack[BandKeys]) -> Result:
        """Gives the config's band of this name, or that of a formula `over` a variable in a `range`."""
        return self._ask({"band": {"name": name, "keys": given(keys)}})

    def compare(self, first: Names, second: Names = (), *, toys: int | None = None) -> Result:
        """Tests whether two sets of measurements agree. By default the second set has all the others."""
        count = None if toys is None else _toys(toys)
        return self._ask({"compare": {"first": listed(first), "second": listed(second), "toys": count}})

    def project(self, *names: str, factors: ArrayLike = (), of: Names = ()) -> Result:
        """Gives the errors of `names` as the measurements `of` grow by `factors`; by default all grow."""
        return self._ask({"project": {"names": names, "factors": np.atleast_1d(factors), "of": listed(of)}})

    def impacts(self, *names: str, groups: Mapping[str, Names] | None = None) -> Result:
        """Gives the impact of each nuisance parameter on `names`, and of `groups` of them, by patterns."""
        patterns = [[group, listed(members)] for group, members in (groups or {}).items()]
        return self._ask({"impacts": {"names": names, "groups": patterns}})

    def closure(self, *names: str, at: Mapping[str, Value] | None = None, experiments: int = 300) -> Result:
        """Fits data sets simulated `at` true values, by default the best fit, for bias and coverage."""
        count = _count("experiments", experiments, _MOST_EXPERIMENTS)
        return self._ask({"closure": {"names": names, "at": at or {}, "experiments": count}})

    def generate(self, *, at: Mapping[str, Value] | None = None) -> dict[str, dict[str, NDArray[Any]]]:
        """Simulates one data set from the seed: for each measurement, its columns. `events` takes these."""
        truth, threads = to_json(at or {}), self._threads()
        tables = json.loads(
            watch(lambda control: self._native.generate(truth, control, threads), self.progress)
        )
        return {
            name: {key: np.array(cells) for key, cells in table.items()} for name, table in tables.items()
        }

    def coverage(
        self,
        *names: str,
        at: Mapping[str, Value] | Sequence[Mapping[str, Value]],
        method: Method | Sequence[Method] = ("wilks", "plugin"),
        experiments: int = 1000,
        client: Client | None = None,
        checkpoint: PathLike | None = None,
        **keys: Unpack[CoverageKeys],
    ) -> Result:
        """Counts how often each method's interval of `names` holds each true point of `at`."""
        truths, methods = listed(at), listed(method)
        if not (truths and methods):
            raise InputError("coverage needs a true point in `at`, and a `method`")
        count = _count("experiments", experiments, _MOST_EXPERIMENTS)
        study = {"names": names, "truths": truths, "methods": methods, "experiments": count}
        return self._ask({"coverage": {**study, "keys": given(keys)}}, client, checkpoint)

    @property
    def parameters(self) -> dict[str, tuple[float, float]]:
        """The parameters of `chi2` and `gradient` in order, with their bounds. A periodic one has none."""
        return {name: (low, high) for name, low, high in self._function().parameters()}

    def chi2(self, points: ArrayLike | Mapping[str, ArrayLike]) -> Floats:
        """χ² at points, in the config's units.

        `points` is an array whose last axis runs over `parameters`, or a dict of arrays that broadcast
        together. Theory ranges and shared systematics are profiled. χ² is infinite beyond a bound, and NaN
        where the model has no value.
        """
        chi2: Floats = self._evaluate(points)[..., 0][()]
        return chi2

    def gradient(self, points: ArrayLike | Mapping[str, ArrayLike]) -> Floats:
        """The exact derivatives of `chi2`, along a last axis that runs over `parameters`."""
        self._function().check_gradient()
        return self._evaluate(points)[..., 1:]

    def _evaluate(self, points: ArrayLike | Mapping[str, ArrayLike]) -> Floats:
        function, table = self._function(), _table(points, list(self.parameters))
        *shape, width = table.shape
        rows = table.reshape(int(np.prod(shape)), width)
        values = np.empty((len(rows), 1 + width))
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            answer = np.frombuffer(function.evaluate(block.tobytes(), len(block)))
            values[start : start + _BLOCK] = answer.reshape(len(block), -1)
        return values.reshape(*shape, 1 + width)

    def _function(self) -> _native.Function:
        if self._compiled is None:
            threads = self._threads()
            self._compiled = watch(lambda control: self._native.function(control, threads), self.progress)
        return self._compiled

    def _threads(self) -> int:
        return 0 if self.threads is None else _count("threads", self.threads, _MOST_THREADS)

    def _ask(self, query: Any, client: Client | None = None, checkpoint: PathLike | None = None) -> Result:
        question, threads = to_json(query), self._threads()

        def work(control: _native.Control) -> tuple[_native.Record, list[str]]:
            cluster = None
            if client is not None:
                from ._dask import Cluster

                cluster = Cluster(client, control)
            return self._native.ask(question, control, threads, checkpoint, cluster)

        native, of_checkpoint = watch(work, self.progress)
        result = Result(native)
        _warn(result.warnings + of_checkpoint, depth=2)
        return result


def _warn(messages: list[str], depth: int) -> None:
    """`depth` counts this module's frames above, so that each warning points at the user's line."""
    for message in messages:
        warnings.warn(message, FitWarning, stacklevel=2 + depth)


def _count(name: str, value: int, most: int) -> int:
    if not (1 <= value <= most and value == int(value)):
        raise InputError(f"`{name}` must be a whole number from 1 to {most}, not {value}")
    return int(value)


def _toys(count: int) -> int:
    return _count("toys", count, _MOST_EXPERIMENTS)


def _table(points: ArrayLike | Mapping[str, ArrayLike], names: list[str]) -> Floats:
    order = f"\n  help: the parameters are {', '.join(names)}"
    if isinstance(points, Mapping):
        # A further name is refused too: its value would be ignored, though the caller meant it to count.
        for fault, odd in (
            ("no value is given for", [name for name in names if name not in points]),
            ("χ² has no parameter", [name for name in points if name not in names]),
        ):
            if odd:
                raise InputError(f"{fault} `{odd[0]}`{order}")
        points = np.stack(np.broadcast_arrays(*(points[name] for name in names)), axis=-1) if names else []
    if np.iscomplexobj(points):
        raise InputError("the values of parameters must be real")
    table = np.asarray(points, dtype=np.float64)
    if table.shape[-1:] != (len(names),):
        raise InputError(
            f"the last axis must have {len(names)} entries, but the shape is {table.shape}{order}"
        )
    return table
