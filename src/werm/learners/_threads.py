"""Keeping the MLPs to one thread, without changing the user's settings."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController

_BLAS_TURN = threading.RLock()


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
def _blas_pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Threads take turns, since only the one that sets this limit can lift it."""
    with _BLAS_TURN, _blas_pools().limit(limits=1):
        yield
