"""How much is held at once, and refusing a model that cannot fit before it is allocated."""

import os
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from .threads import usable_cores

BLOCK_ROWS = 4096  # enough to keep the BLAS busy
PIECE_ENTRIES = 2**16  # 512 KiB: stays in a core's cache while the activation works on it
SAMPLE_ROWS = 50_000  # the scaling, the anchors and an RBM are fitted on at most this many


def piece_height(width: int) -> int:
    return max(PIECE_ENTRIES // width, 64)


def lane_count(n: int, width: int) -> int:
    """Return how many lanes share n rows. Each needs a triangle and a block of its own."""
    if width > BLOCK_ROWS:
        return 1  # at this size the BLAS's own threads share the work well, in less memory
    worth_sharing = min(n * width // 2**18, n // (2 * width))
    return max(1, min(worth_sharing, max(usable_cores(), 2), 8))


def block_height(m: int, t: int) -> int:
    """Return the rows in a block. Many targets make it shorter."""
    return min(BLOCK_ROWS, max(2**22 // t, 64))


def bytes_needed(
    n: int, d: int, widths: tuple[int, ...], m: int, t: int, triangles: int, rbm: bool
) -> int:
    """Estimate the peak memory of a fit to n rows, beyond the data. H has m columns, T has t."""
    weights = sum(a * b for a, b in pairwise((d, *widths))) * (7 if rbm else 3)
    sample, lanes, height = min(n, SAMPLE_ROWS), lane_count(n, m), min(n, m + 1)
    drawing = sample * (4 * d + (3 if rbm else 2) * max(widths[:-1], default=0))
    blocks = min(n, lanes * block_height(m, t)) * (2 * m + 3 * t // 2 + d)
    factors = (lanes * triangles + 4) * height * (m + t)  # the SVD holds several copies
    ridges = min(40, 7 + 2 * 10**9 // (n * height * t))  # scored at once
    left_out = ridges * t * (min(n, lanes * block_height(m, 4 * ridges * t)) + lanes * height)
    return 8 * (weights + max(drawing, sample * d + factors + max(blocks, left_out)))


def check_memory(needed: int, n_rows: int, width: int) -> None:
    limit = memory_limit()
    if needed > limit:
        raise MemoryError(
            f"A fit with {width:,} units on {n_rows:,} rows needs about {needed / 2**30:,.1f} GiB, "
            f"and this machine has {limit / 2**30:,.1f} GiB. Lower n_hidden, or use fewer "
            "columns, targets or folds."
        )


def memory_limit() -> int:
    """Return the bytes of physical memory or the container's limit; 64 GiB if neither is told."""
    limits = []
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(ValueError, OSError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(limits, default=64 * 2**30)
