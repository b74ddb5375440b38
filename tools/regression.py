"""A pytest plugin: how nbval reads the chapters. Its options are in pyproject.toml."""

import os
import re
import warnings
from base64 import b64decode
from io import BytesIO
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pytest
from chapters import (
    BOOK,
    NOTEBOOKS,
    WIDGET,
    is_complaint,
    is_ours,
    may_warn,
    read,
    references_of,
)
from nbval.plugin import IPyNbCell, IPyNbFile
from PIL import Image
from running import TURNS, share_results

from elmbook.display.traces import KIND

# In thousandths of a panel's width or height.
TOLERANCE, ROUNDING_TOLERANCE = 10, 200
# What a drawing command returns, such as "[<matplotlib.lines.Line2D at 0x7f…>]" or "<Axes: >".
HANDLE = re.compile(r"<[\w.]+.* at 0x\w+>|<Axes.*>")


class TextNotebook(IPyNbFile):
    """A MyST notebook, with the outputs that `make refresh` has stored beside it."""

    def collect(self) -> list:
        notebook, stored = read(self.path), references_of(self.path)
        pair = notebook, read(stored) if stored.exists() else notebook
        code = ([cell for cell in each.cells if cell.cell_type == "code"] for each in pair)
        for cell, old in zip(*code, strict=False):
            cell.outputs, cell.execution_count = old.outputs, old.execution_count
        with patch("nbformat.read", return_value=notebook):
            return list(super().collect())


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Any:
    if file_path.suffix == ".md" and file_path in NOTEBOOKS:
        return TextNotebook.from_parent(parent, path=file_path)


def pytest_configure(config: pytest.Config) -> None:
    """With no paths given, cover the notebooks that _toc.yml lists in other folders too."""
    share_results()
    if config.args_source == config.ArgsSource.TESTPATHS:
        config.args += [str(path) for path in NOTEBOOKS if BOOK not in path.parents]


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Order the files as the build does, so that no experiment is run twice at once."""
    items.sort(key=lambda item: TURNS.get(item.path.stem, 0))


def pytest_runtest_setup(item: pytest.Item) -> None:
    if isinstance(item, IPyNbCell):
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
    alike = words == old_words and len(places) == len(old_places)
    return alike and bool((np.abs(places - old_places) <= tolerance).all())


def traces_in(outputs: list) -> list[str]:
    return [line for output in outputs for line in output.get("data", {}).get(KIND, [])]


def comparable(outputs: list, cell: Any) -> list:
    """Leave out what differs between two runs of the same code."""
    # nbval's way of running a cell makes a closing semicolon silence nothing.
    silenced = re.search(r";\s*(#.*)?$", cell.source.strip())
    return [
        output
        for output in outputs
        if output.get("name") != "stderr"
        and not (output["output_type"] == "execute_result" and silenced)
        and not HANDLE.search(output.get("data", {}).get("text/plain", ""))
    ]


def same_pictures(new: list, stored: list) -> bool:
    """Compare plain Matplotlib figures by their pixels, if one version drew both."""
    encoded = (
        [o.data["image/png"] for o in each if "image/png" in o.get("data", {})]
        for each in (new, stored)
    )
    for pair in zip(*encoded, strict=False):
        one, other = (Image.open(BytesIO(b64decode(each))) for each in pair)
        if one.info.get("Software") != other.info.get("Software"):
            warnings.warn(
                "Another Matplotlib drew this figure. Run `make refresh`.", stacklevel=1
            )
        elif one.size != other.size or np.abs(np.array(one, int) - np.array(other)).max() > 127:
            return False
    return True


def compare_outputs(cell: Any, new: list, stored: list, skip_compare: Any = None) -> bool:
    """Compare the text as nbval does, and then the data behind the figures."""
    allowed = may_warn(cell.parent.nb, cell.cell)
    if notes := [output["text"] for output in new if is_complaint(output, allowed)]:
        cell.comparison_traceback = notes
        return False
    if any(WIDGET in output.get("data", {}) for output in new) and not is_ours(cell.parent.nb):
        return True  # a widget keeps what it draws in the front end, which saves none of it
    new, stored = comparable(new, cell.cell), comparable(stored, cell.cell)
    if not compare_text(cell, new, stored, skip_compare):
        return False
    if not same_pictures(new, stored):
        cell.comparison_traceback.append("A figure changed.")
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
