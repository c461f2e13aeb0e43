"""Loading an analysis, putting its questions to the native module, and evaluating its χ²."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _events, _native, _workspaces
from ._arguments import PathLike, edits_to_json, to_json
from ._commands import Commands, Tables
from ._errors import FitWarning, InputError
from ._keys import Edits
from ._result import Result
from ._watch import Progress, watch
from .record import Floats

if TYPE_CHECKING:
    from distributed import Client

# Python hears Ctrl-C between blocks of this many points.
_POINTS_PER_CALL = 4096
# The command line has the same limit on `--threads`.
_MOST_THREADS = 4096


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
    An array, a dict of arrays or a data frame can stand for a file of events, in `events` or in a dict, and
    so can a list of them. A dict can stand for the file of a workspace or of a patch.
    """
    if isinstance(config, Mapping):
        with _events.Held() as held:
            with_names, parts = _workspaces.set_apart(held.in_config(config))
            changes = edits_to_json(held.in_edits(edits))
            native = _read(
                _native.Analysis.from_dict, to_json(with_names), name or "analysis", parts, changes
            )
        return Analysis(native, threads, progress)
    if name is not None:
        raise InputError("a config from a file is named after that file, so it takes no `name`")
    with _events.Held() as held:
        return Analysis(
            _read(_native.Analysis.load, config, edits_to_json(held.in_edits(edits))), threads, progress
        )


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
        native = _read(
            _native.Analysis.from_yaml, text, name or "analysis", edits_to_json(held.in_edits(edits))
        )
    return Analysis(native, threads, progress)


def _read(reader: Callable[..., _native.Analysis], *arguments: Any) -> _native.Analysis:
    """What `reader` gives for the `arguments`. Ctrl-C is heard meanwhile, since large files take long."""
    return watch(lambda _: reader(*arguments), progress=False)


class Analysis(Commands):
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
        """χ² and then its derivatives, along the last axis."""
        function = self._function()
        table = _as_table(points, list(self.parameters))
        *shape, width = table.shape
        rows = table.reshape(int(np.prod(shape)), width)
        values = np.empty((len(rows), 1 + width))
        for start in range(0, len(rows), _POINTS_PER_CALL):
            block = rows[start : start + _POINTS_PER_CALL]
            answer = np.frombuffer(function.evaluate(block.tobytes(), len(block)))
            values[start : start + len(block)] = answer.reshape(len(block), -1)
        return values.reshape(*shape, 1 + width)

    def _function(self) -> _native.Function:
        """The compiled χ², which is made when it is first needed."""
        if self._compiled is None:
            threads = self._threads()
            self._compiled = watch(lambda control: self._native.function(control, threads), self.progress)
        return self._compiled

    def _threads(self) -> int:
        """The number of threads for the native module, to which 0 means all cores."""
        if self.threads is None:
            return 0
        if not (1 <= self.threads <= _MOST_THREADS and self.threads == int(self.threads)):
            raise InputError(
                f"`threads` must be a whole number from 1 to {_MOST_THREADS}, not {self.threads}"
            )
        return int(self.threads)

    def _ask(
        self,
        command: str,
        keys: Mapping[str, Any],
        client: Client | None = None,
        checkpoint: PathLike | None = None,
    ) -> Result:
        request = to_json([command, keys])
        threads = self._threads()

        def work(control: _native.Control) -> tuple[_native.Record, list[str]]:
            cluster = None
            if client is not None:
                # Dask is an extra, so it is imported only when it is used.
                from ._dask import Cluster

                cluster = Cluster(client, control)
            return self._native.ask(request, control, threads, checkpoint, cluster)

        record, checkpoint_warnings = watch(work, self.progress)
        result = Result(record)
        for message in result.warnings + checkpoint_warnings:
            # The third frame, above this one and the command's method, is the user's line.
            warnings.warn(message, FitWarning, stacklevel=3)
        return result

    def _ask_for_tables(self, command: str, keys: Mapping[str, Any]) -> Tables:
        request = to_json([command, keys])
        threads = self._threads()
        text = watch(lambda control: self._native.ask_for_tables(request, control, threads), self.progress)
        return {
            name: {heading: np.array(cells) for heading, cells in columns.items()}
            for name, columns in json.loads(text).items()
        }


def _as_table(points: ArrayLike | Mapping[str, ArrayLike], names: list[str]) -> Floats:
    """The points as one array, whose last axis runs over the parameters `names`."""
    advice = f"\n  help: the parameters are {', '.join(names)}"
    if isinstance(points, Mapping):
        for name in names:
            if name not in points:
                raise InputError(f"no value is given for `{name}`{advice}")
        # A further name is refused too: its value would be ignored, though the caller meant it to count.
        for name in points:
            if name not in names:
                raise InputError(f"χ² has no parameter `{name}`{advice}")
        points = np.stack(np.broadcast_arrays(*(points[name] for name in names)), axis=-1) if names else []
    if np.iscomplexobj(points):
        raise InputError("the values of parameters must be real")
    table = np.asarray(points, dtype=np.float64)
    if table.shape[-1:] != (len(names),):
        raise InputError(
            f"the last axis must have {len(names)} entries, but the shape is {table.shape}{advice}"
        )
    return table
