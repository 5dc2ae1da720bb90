"""Shows how far a training or an evaluation has come."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

_FIRST_LINE_SECONDS, _LINE_SECONDS = 30, 60
_LINE = "{desc}: {n_fmt}/{total_fmt} {unit}, {elapsed} so far, {remaining} left{postfix}"


@contextmanager
def meter(name: str, done: int, total: int, unit: str = "iterations") -> Iterator[Callable[[str], None]]:
    """Gives a function to call after each step, with the latest scores.

    A log file gets plain lines. So does a workflow's worker, which shares its terminal with other jobs.
    """
    if sys.stderr.isatty() and multiprocessing.parent_process() is None:
        with tqdm(desc=name, total=total, initial=done, mininterval=0.5, smoothing=0.05, leave=False) as bar:

            def move_bar(scores: str) -> None:
                bar.set_postfix_str(scores, refresh=False)
                bar.update()

            yield move_bar
        return

    started, count, due = time.monotonic(), done, float(_FIRST_LINE_SECONDS)

    def print_line(scores: str) -> None:
        nonlocal count, due
        count += 1
        if (elapsed := time.monotonic() - started) >= due:
            due = elapsed + _LINE_SECONDS
            line = tqdm.format_meter(
                count, total, elapsed, prefix=name, bar_format=_LINE, postfix=scores, initial=done, unit=unit
            )
            print(line, file=sys.stderr, flush=True)

    yield print_line
