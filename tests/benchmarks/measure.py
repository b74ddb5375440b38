"""Timing contenders in turns, so that a busy moment falls on all of them alike."""

import gc
import time
import tracemalloc

import numpy as np
import pandas as pd


def race(contenders, repeats):
    """Return each function's median time in seconds, its peak memory in MiB and its result."""
    table = {}
    for name, run in contenders.items():  # tracing slows a run, so this one is also the warm-up
        tracemalloc.start()
        result = run()
        table[name] = {"MiB": tracemalloc.get_traced_memory()[1] / 2**20, "result": result}
        tracemalloc.stop()
    times = {name: [] for name in contenders}
    for _ in range(repeats):
        for name, run in contenders.items():
            gc.collect()
            time.sleep(0.1)  # lets the last contender's BLAS threads stop spinning
            start = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - start)
    rows = [{"seconds": np.median(times[name]), **row} for name, row in table.items()]
    return pd.DataFrame(rows, index=list(table))
