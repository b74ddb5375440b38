"""Sharing out the cores: one Python thread for each, in place of the BLAS's own threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# The BLAS's thread count belongs to the whole process, so only one caller may change it.
_in_charge = Lock()


@contextmanager
def single_threaded_blas() -> Iterator[int]:
    """Hold the BLAS to one thread, and yield how many it had (1 if it is held already)."""
    if not _in_charge.acquire(blocking=False):
        yield 1
        return
    try:
        threads = min((library["num_threads"] for library in _blas().info()), default=1)
        with _blas().limit(limits=1):
            yield threads
    finally:
        _in_charge.release()


def parallel_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    on_error: Callable[[], None] = lambda: None,
) -> Iterator[Result]:
    """Map in order, on as many threads as the BLAS may use.

    NumPy's element-wise work runs on one core whatever the BLAS does. This way it is shared too.
    After an error or an interrupt, ``on_error`` can tell the running calls to stop.
    """
    if len(items) == 1:
        yield function(items[0])
        return
    with single_threaded_blas() as threads, ThreadPoolExecutor(threads) as pool:
        try:
            yield from (pool.map if threads > 1 else map)(function, items)
        except BaseException:
            on_error()
            raise


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")
