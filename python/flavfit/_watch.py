"""Runs a long call on another thread, so that this one can show progress and hear Ctrl-C."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from threading import Thread
from typing import NoReturn, TypeAlias, TypeVar

from tqdm import tqdm

from ._native import Control

T = TypeVar("T")
Listener: TypeAlias = Callable[[str, int, int], object]
"""A function that is told the task, the work that is done, and the total."""
Progress: TypeAlias = bool | Listener | None
"""Whether to show a bar, or a listener. `None` shows a bar in a terminal or a notebook."""

# The time between two reports of progress.
_POLL_SECONDS = 0.1
# A bar with at least this total counts in thousands, millions and so on.
_LARGE_TOTAL = 1000


def watch(work: Callable[[Control], T], progress: Progress) -> T:
    """Gives what `work` gives, and reports its progress meanwhile.

    An exception here, from Ctrl-C or from the listener, stops the work and has its checkpoint saved. Work
    that is slow to stop, as one large fit is, is left to end by itself in the background.
    """
    control = Control()
    future: Future[T] = Future()

    def work_for_future() -> None:
        try:
            future.set_result(work(control))
        except BaseException as failure:
            future.set_exception(failure)

    with _listener(progress) as listen:
        try:
            Thread(target=work_for_future, name="flavfit", daemon=True).start()
            while wait([future], _POLL_SECONDS).not_done:
                listen(*control.progress())
        except BaseException as cause:
            control.stop()
            # The caller must not believe that a checkpoint was saved when it was not.
            if wait([future], control.patience).not_done:
                control.abandon()
            elif isinstance(failure := future.exception(), OSError):
                raise failure from cause
            raise
        result = future.result()
        if callable(progress):
            listen(*control.progress())
        return result


@contextmanager
def _listener(progress: Progress) -> Iterator[Listener]:
    """The caller's listener, or else one that draws a bar."""
    if progress is None:
        progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if isinstance(progress, bool):
        with closing(_Bar(is_visible=progress)) as bar:
            yield bar.show
    else:
        yield progress


class _Bar:
    """A progress bar that starts anew for each task."""

    def __init__(self, *, is_visible: bool) -> None:
        self._is_visible = is_visible
        self._bar: tqdm[NoReturn] | None = None
        self._task = ""
        self._total = 0

    def show(self, task: str, done: int, total: int) -> None:
        if self._bar is None or task != self._task or total != self._total or done < self._bar.n:
            self.close()
            self._task = task
            self._total = total
            self._bar = tqdm(
                desc=task,
                total=total,
                initial=done,
                unit="",
                unit_scale=total >= _LARGE_TOTAL,
                # A total of zero is unknown, and leaves only the time to show.
                bar_format=None if total else "{desc} {elapsed}",
                miniters=0,
                leave=False,
                disable=not self._is_visible,
            )
        self._bar.update(done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
