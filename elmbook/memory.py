"""Refusing a model that cannot fit in memory, before anything is allocated."""

import os
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

# Lanes, their blocks and the SVD's workspace hold about this many copies of the factor at once.
WORKING_COPIES = 12


def check_memory(n_rows: int, n_inputs: int, widths: tuple[int, ...]) -> None:
    weights = sum(a * b for a, b in pairwise((n_inputs, *widths)))
    factor = min(n_rows, widths[-1]) * widths[-1]
    needed, limit = 8 * (3 * weights + WORKING_COPIES * factor), memory_limit()
    if needed > limit:
        raise MemoryError(
            f"n_hidden={max(widths):,} on {n_rows:,} rows needs about {needed / 2**30:,.1f} GiB, "
            f"and this machine has {limit / 2**30:,.1f} GiB. Lower n_hidden."
        )


def memory_limit() -> int:
    """Return the bytes of physical memory or the container's limit; 64 GiB if neither is told."""
    limits = []
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(ValueError, OSError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits, default=64 * 2**30)
