"""The one place where work is handed to joblib."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

Task = tuple[Any, ...]


def parallel_map(
    function: Callable[..., Any],
    tasks: Sequence[Task],
    n_jobs: int | None,
    progress: bool | str | None = False,
) -> list[Any]:
    """Return ``function(*task)`` for each task, in order.

    With ``progress=None`` a bar shows only on a terminal, so logs and executed
    notebooks stay clean. Text is the bar's title.
    """
    calls = (delayed(function)(*task) for task in tasks)
    if not (sys.stderr.isatty() if progress is None else progress):
        return Parallel(n_jobs=n_jobs)(calls)
    bar = {"total": len(tasks), "desc": progress if isinstance(progress, str) else None}
    if not get_active_backend()[0].supports_return_generator:
        # Such a backend reports nothing until the end, so count the tasks sent.
        return Parallel(n_jobs=n_jobs)(tqdm(calls, **bar))
    results = Parallel(n_jobs=n_jobs, return_as="generator")(calls)
    return list(tqdm(results, **bar))


def map_over_data(
    function: Callable[..., Any],
    data: Any,
    tasks: Sequence[Task],
    n_jobs: int | None,
    progress: bool | str = False,
) -> list[Any]:
    """Return ``function(data, *task)`` for each task, sending the data once a worker.

    The tasks are dealt out in turn, so that neighbours of like cost are spread
    evenly. A progress bar has to hear of each, so then they go one at a time.
    """
    n_hands = len(tasks) if progress else min(len(tasks), effective_n_jobs(n_jobs))
    hands = [(function, data, tasks[first::n_hands]) for first in range(n_hands)]
    results: list[Any] = [None] * len(tasks)
    for first, hand in enumerate(parallel_map(_run_hand, hands, n_jobs, progress)):
        results[first::n_hands] = hand
    return results


def _run_hand(
    function: Callable[..., Any], data: Any, tasks: Sequence[Task]
) -> list[Any]:
    return [function(data, *task) for task in tasks]
