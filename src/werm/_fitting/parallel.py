"""Handing work to joblib, and showing how far it has come."""

import sys
from collections.abc import Callable, Iterable
from typing import Any, Self

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from werm._inputs.warning import warn, warnings_sent_to

Task = tuple[Any, ...]


def progress_bar(*iterable: Iterable[Any], **options: Any) -> tqdm:
    """Make a tqdm bar. A notebook shows stderr in red, so there it goes to stdout."""
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return tqdm(*iterable, file=sys.stdout if in_notebook else sys.stderr, **options)


class Steps:
    """The steps of a long fit, which share its workers and one progress bar."""

    def __init__(
        self, n_jobs: int | None = None, progress: bool = False, n_steps: int = 1
    ) -> None:
        layout = "{desc}{percentage:3.0f}%|{bar}| {elapsed}"
        self._bar = progress_bar(total=n_steps, bar_format=layout, disable=not progress)
        self._n_jobs = n_jobs
        self._n_started = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *details: Any) -> None:
        if error is None:
            self._move_to(self._bar.total)
        self._bar.close()

    def start(self, name: str) -> Self:
        """Show the name of the step that begins."""
        self._move_to(self._n_started)
        self._bar.set_description(name)
        self._n_started += 1
        return self

    def map(self, function: Callable[..., Any], data: Any, tasks: list[Task]) -> Any:
        """Do :func:`map_over_data`, and move the bar through the current step."""

        def advance() -> None:
            self._move_to(self._bar.n + 1 / len(tasks))

        on_done = None if self._bar.disable else advance
        return map_over_data(function, data, tasks, self._n_jobs, on_done)

    def _move_to(self, position: float) -> None:
        self._bar.n = min(position, self._bar.total)
        self._bar.refresh()


def parallel_map(
    function: Callable[..., Any], tasks: list[Task], n_jobs: int | None, lazy: bool
) -> Iterable[Any]:
    """Return ``function(*task)`` for each task. If ``lazy``, give each as it comes."""
    streams = lazy and get_active_backend()[0].supports_return_generator
    run = Parallel(n_jobs=n_jobs, return_as="generator" if streams else "list")
    return run(delayed(function)(*task) for task in tasks)


def map_over_data(
    function: Callable[..., Any],
    data: Any,
    tasks: list[Task],
    n_jobs: int | None,
    on_done: Callable[[], Any] | None = None,
) -> list[Any]:
    """Return ``function(data, *task)`` for each task, sending the data once a worker.

    The tasks are dealt out in turn, so that neighbours of like cost are spread evenly.
    If ``on_done`` is to hear of each task, they go one at a time instead.
    """
    n_batches = len(tasks) if on_done else min(len(tasks), effective_n_jobs(n_jobs))
    if n_batches == 1 and not on_done:
        return [function(data, *task) for task in tasks]
    batches = [(function, data, tasks[first::n_batches]) for first in range(n_batches)]
    outcomes = parallel_map(_run_batch, batches, n_jobs, lazy=bool(on_done))
    results: list[Any] = [None] * len(tasks)
    for first, (of_batch, warnings) in enumerate(outcomes):
        results[first::n_batches] = of_batch
        for warning in warnings:
            warn(*warning)
        if on_done:
            on_done()
    return results


def _run_batch(function: Callable[..., Any], data: Any, tasks: list[Task]) -> Any:
    """Return the results and our warnings, which a worker could not show the user."""
    warnings: list[Any] = []
    with warnings_sent_to(lambda *warning: warnings.append(warning)):
        return [function(data, *task) for task in tasks], warnings
