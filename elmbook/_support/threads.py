"""Sharing out the cores: one Python thread for each, in place of the BLAS's own threads."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from threading import Lock, Semaphore, Thread
from typing import Any

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

usable_cores = functools.cache(cpu_count)  # it heeds a container's quota and a job's affinity
# The BLAS's thread count may belong to the whole process, so only one caller may change it.
_in_charge = Lock()


def reduce(
    lanes: Sequence[Sequence[range]],
    step: Callable,
    merge: Callable,
    progress: str | None = None,
) -> Any:
    """Run ``step(state, block)`` down each lane of blocks from None, and merge the last states.

    The answer depends on the lanes, and not on how many threads run them. NumPy's element-wise
    work keeps to one core whatever the BLAS does, and this way it is shared too.
    """
    states: list = [None] * len(lanes)
    waiting, errors = iter(range(len(lanes))), list[BaseException]()
    finished = Semaphore(0)  # since Ctrl-C during a join makes its thread seem to have ended

    def work() -> None:
        try:
            for lane in waiting:
                for block in lanes[lane]:
                    if errors:
                        return
                    states[lane] = step(states[lane], block)
                    if bar is not None:
                        bar.update(len(block))
        except BaseException as error:
            errors.append(error)

    def assist() -> None:
        _blas().limit(limits=1)  # MKL keeps a limit for each thread. Only the caller restores.
        work()
        finished.release()

    total = sum(len(block) for lane in lanes for block in lane)
    limit = single_threaded_blas() if len(lanes) > 1 else nullcontext(1)
    with progress_bar(progress, total) as bar, limit as threads:
        assistants = [Thread(target=assist) for _ in range(min(threads, len(lanes)) - 1)]
        try:
            for thread in assistants:
                thread.start()
            work()
            for _ in assistants:
                finished.acquire()
        except BaseException as error:
            errors.append(error)
        for thread in filter(Thread.is_alive, assistants):
            thread.join()
    if errors:
        raise errors[0]
    return functools.reduce(merge, states)


def progress_bar(title: str | None, total: int) -> Any:
    """Return a bar, or an empty context if there is no title."""
    if title is None:
        return nullcontext()
    from tqdm.auto import tqdm  # late, since even a disabled bar meddles with multiprocessing

    return tqdm(total=total, desc=title)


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


@functools.cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
