"""Work on slices of an axis, usually bands of frequencies, on all cores."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_THREAD_NAME = "bssgui-slices"
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_CORES, _THREAD_NAME)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork


class _BlasLimit:
    """BLAS's thread count is the whole process's, so the first thread in lowers it and the last out restores it."""

    def __init__(self) -> None:
        self._lock, self._users, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


one_blas_thread = _BlasLimit()
"""A context. Our matrices are small: BLAS's own threads only spin on the cores that the slices need."""


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def slices(length: int, width: int) -> list[slice]:
    """Cut `range(length)` into consecutive slices of at most `width`."""
    return [slice(start, min(start + width, length)) for start in range(0, length, width)]


def map_slices[T](work: Callable[[slice], T], length: int, width: int) -> list[T]:
    """Call `work` on each slice and return the results in order.

    The slices do not depend on the number of cores, so neither does the result.
    """
    parts = slices(length, max(1, width))
    with one_blas_thread():
        if len(parts) < 2 or _CORES < 2 or threading.current_thread().name.startswith(_THREAD_NAME):
            return [work(part) for part in parts]
        return list(_pool().map(work, parts))
