"""Progress on standard error: a bar on a terminal, a line now and then elsewhere."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

Report = Callable[[int, int, str], None]
"""Takes the steps done, the steps in all, and a short status such as the best score so far."""

_SECONDS_BETWEEN_LINES = 3.0


def silent(done: int, total: int, status: str) -> None:
    """The `Report` that shows nothing."""


@contextmanager
def progress_bar(title: str) -> Iterator[Report]:
    console = Console(stderr=True)
    if not console.is_terminal:
        yield _line_reporter(title, console)
        return
    status_column = TextColumn("{task.fields[status]}", markup=False)
    columns = (TextColumn(title), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), status_column)
    with Progress(*columns, console=console, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=None, status="")
        yield lambda done, total, status: bar.update(task, completed=done, total=total, status=status)


def _line_reporter(title: str, console: Console) -> Report:
    next_line_at = 0.0

    def report(done: int, total: int, status: str) -> None:
        nonlocal next_line_at
        if done == total or time.monotonic() >= next_line_at:
            next_line_at = time.monotonic() + _SECONDS_BETWEEN_LINES
            console.out(f"{title} {done}/{total} {status}".rstrip(), highlight=False)

    return report
