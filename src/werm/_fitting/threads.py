"""Running small jobs on one thread."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

from threadpoolctl import ThreadpoolController

from werm._inputs.types import Table

_SMALL_CELLS = 400_000
_BLAS_TURN = threading.RLock()


def one_thread_if_small(X: Table) -> AbstractContextManager[Any]:
    """Limit OpenMP, in this thread only, for boosting on a small table.

    Its threads wait for each other at every node of every tree. On a small table
    that gains nothing, and it takes many times longer if one core is busy.
    """
    n_rows, n_columns = X.shape
    if n_rows * max(n_columns, 10) > _SMALL_CELLS:
        return nullcontext()
    return _pools("openmp").limit(limits=1)


class SharedLimit:
    """A process-wide setting that overlapping threads apply once and undo once."""

    def __init__(self, apply: Callable[[], Callable[[], None]]) -> None:
        self._apply, self._lock, self._n_inside = apply, threading.Lock(), 0

    @contextmanager
    def __call__(self) -> Iterator[Callable[[], None]]:
        """Apply the limit, and yield the function that undoes it."""
        with self._lock:
            if not self._n_inside:
                self._undo = self._apply()
            self._n_inside += 1
        try:
            yield self._undo
        finally:
            with self._lock:
                self._n_inside -= 1
                if not self._n_inside:
                    self._undo()


@functools.cache
def _pools(user_api: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=user_api)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Threads take turns, since only the one that sets this limit can lift it."""
    with _BLAS_TURN, _pools("blas").limit(limits=1):
        yield
