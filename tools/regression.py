"""A pytest plugin: how nbval reads the chapters. Its options are in pyproject.toml."""

import os
from typing import Any

import numpy as np
import pytest
from chapters import BOOK, NOTEBOOKS, is_complaint, may_warn
from nbval.plugin import IPyNbCell

from elmbook.display.traces import KIND

# In thousandths of a panel's width or height.
TOLERANCE, ROUNDING_TOLERANCE = 10, 200


def pytest_configure(config: pytest.Config) -> None:
    """With no paths given, cover the notebooks that _toc.yml lists in other folders too."""
    if config.args_source == config.ArgsSource.TESTPATHS:
        config.args += [str(path) for path in NOTEBOOKS if BOOK not in path.parents]


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.path.suffix == ".ipynb":
        os.environ["ELMBOOK_TRACES"] = "1"  # for the kernel, which starts next


def pytest_runtest_teardown() -> None:
    os.environ.pop("ELMBOOK_TRACES", None)


def pytest_collectstart(collector: pytest.Collector) -> None:
    # Every output has a plain-text twin, which is compared. The HTML holds the pictures.
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += ("text/html", KIND)


def same_trace(new: str, stored: str) -> bool:
    (words, _, numbers), (old_words, _, old_numbers) = (
        new.rpartition("|"),
        stored.rpartition("|"),
    )
    places, old_places = np.array(numbers.split(), int), np.array(old_numbers.split(), int)
    tolerance = ROUNDING_TOLERANCE if words.endswith("rounding ") else TOLERANCE
    comparable = words == old_words and len(places) == len(old_places)
    return comparable and bool((np.abs(places - old_places) <= tolerance).all())


def traces_in(outputs: list) -> list[str]:
    return [line for output in outputs for line in output.get("data", {}).get(KIND, [])]


def compare_outputs(cell: Any, new: list, stored: list, skip_compare: Any = None) -> bool:
    """Compare the text as nbval does, and then the data behind the figures."""
    allowed = may_warn(cell.parent.nb, cell.cell)
    if notes := [output["text"] for output in new if is_complaint(output, allowed)]:
        cell.comparison_traceback = notes
        return False
    new, stored = (
        [o for o in outputs if o.get("name") != "stderr"] for outputs in (new, stored)
    )
    if not compare_text(cell, new, stored, skip_compare):
        return False
    if not traces_in(stored):  # Jupyter saved it, and only `make refresh` records figures
        return True
    pairs = zip([*traces_in(new), "end |"], [*traces_in(stored), "end |"], strict=False)
    changed = [pair for pair in pairs if not same_trace(*pair)]
    cell.comparison_traceback += [
        f"A figure changed.\nnew:    {a}\nstored: {b}" for a, b in changed[:3]
    ]
    return not changed


compare_text, IPyNbCell.compare_outputs = IPyNbCell.compare_outputs, compare_outputs
