"""Sharing out the cores: one Python thread for each, in place of the BLAS's own threads.

NumPy's element-wise work keeps to one core whatever the BLAS does. This way it is shared too.
"""

import functools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from threading import Lock

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

usable_cores = functools.cache(cpu_count)  # it heeds a container's quota and a job's affinity
# The BLAS's thread count may belong to the whole process, so only one caller may change it.
_in_charge = Lock()


@contextmanager
def shared_map(n_jobs: int) -> Iterator[Callable[..., Iterator]]:
    """Yield a ``map`` that runs several jobs on threads of their own."""
    with single_threaded_blas() if n_jobs > 1 else nullcontext(1) as threads:
        if threads == 1:
            yield map
            return
        # MKL keeps a limit for each thread.
        with ThreadPoolExecutor(threads, initializer=lambda: _blas().limit(limits=1)) as pool:
            yield pool.map


@contextmanager
def single_threaded_blas() -> Iterator[int]:
    """Hold the BLAS to one thread, and yield how many may run in its place."""
    if not _in_charge.acquire(blocking=False):
        yield 1
        return
    try:
        threads = min([usable_cores(), *(blas["num_threads"] for blas in _blas().info())])
        with _blas().limit(limits=1):
            yield threads
    finally:
        _in_charge.release()


@contextmanager
def progress_bar(title: str | None, total: int) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a bar. With no title there is none."""
    if title is None:
        yield lambda _: None
        return
    from tqdm.auto import tqdm  # late, since even a disabled bar meddles with multiprocessing

    with tqdm(total=total, desc=title) as bar:
        yield bar.update


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
