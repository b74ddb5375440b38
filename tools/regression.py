"""A pytest plugin: how nbval reads the chapters. Its options are in pyproject.toml."""

import os
import re
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

import nbval.plugin
import pytest
from chapters import (
    BOOK,
    NOTEBOOKS,
    ROOT,
    WIDGET,
    is_complaint,
    is_ours,
    may_warn,
    read,
    references_of,
    tags,
)
from comparing import changed_markup, changed_pictures, changed_traces
from IPython.core.displayhook import DisplayHook
from nbval.plugin import IPyNbCell, IPyNbFile
from running import TURNS, share_results

from elmbook.display.traces import KIND

# What a drawing command returns, such as "[<matplotlib.lines.Line2D at 0x7f…>]" or "<Axes: >".
HANDLE = re.compile(r"<[\w.]+.* at 0x\w+>|<Axes.*>")
CONTROL = (
    "elmbook/control"  # the kind of an output that stands for a message about other outputs
)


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
        if "skip-execution" in tags(item.cell):
            pytest.skip("It is tagged skip-execution.")
        os.environ["ELMBOOK_TRACES"] = "1"  # for the kernel, which starts next


def pytest_runtest_teardown() -> None:
    os.environ.pop("ELMBOOK_TRACES", None)


def pytest_collectstart(collector: pytest.Collector) -> None:
    if hasattr(collector, "skip_compare"):
        collector.skip_compare += (
            "text/html",
            "image/svg+xml",
            KIND,
        )  # comparing.py takes these


def get_kernel_message(notebook: Any, **options: Any) -> dict:
    """Pass on, as outputs, the messages that clear or update outputs. nbval would drop them."""
    message = next_message(notebook, **options)
    kind, content = message["msg_type"], message["content"]
    if kind in ("clear_output", "update_display_data") or content.get("transient"):
        data = content.get("data", {}) | {CONTROL: {"kind": kind, **content}}
        return message | {"msg_type": "display_data", "content": {"data": data, "metadata": {}}}
    return message


def as_displayed(outputs: list) -> list:
    """Return what a front end would show in the end, with each stream's text joined up."""
    shown: list = []
    by_id: dict = {}
    clear_next = False
    for output in outputs:
        control = output.get("data", {}).pop(CONTROL, {})
        display_id = control.get("transient", {}).get("display_id")
        if control.get("kind") == "clear_output":
            clear_next = control["wait"]
            shown = shown if clear_next else []
        elif control.get("kind") == "update_display_data":
            by_id.get(display_id, output)["data"] = output["data"]
        else:
            shown = [output] if clear_next else [*shown, output]
            by_id[display_id] = output
            clear_next = False
    return coalesce_streams(shown)


def comparable(outputs: list, cell: Any) -> list:
    """Leave out what differs between two runs of the same code."""
    # nbval's way of running a cell makes a closing semicolon silence nothing.
    silenced = DisplayHook.semicolon_at_end_of_expression(cell.source)
    kept = []
    for output in outputs:
        if HANDLE.search(output.get("data", {}).get("text/plain", "")):
            del output["data"]["text/plain"]
        result = output["output_type"] == "execute_result"
        if output.get("name") != "stderr" and not (result and silenced):
            kept.append(output)
    return kept


def compare_outputs(cell: Any, new: list, stored: list, skip_compare: Any = None) -> bool:
    """Compare the text as nbval does, and then the pictures, the markup and the traces."""
    ours = is_ours(cell.parent.nb)
    allowed = may_warn(cell.parent.nb, cell.cell)
    if notes := [output["text"] for output in new if is_complaint(output, allowed)]:
        cell.comparison_traceback = notes
        return False
    if any(WIDGET in output.get("data", {}) for output in new) and not ours:
        return True  # a widget keeps what it draws in the front end, which saves none of it
    new, stored = comparable(new, cell.cell), comparable(stored, cell.cell)
    if not compare_text(cell, new, stored, skip_compare):
        return False
    stem = ROOT / f"_build/nbval/{cell.path.parent.name}-{cell.path.stem}-cell-{cell.cell_num}"
    changes = [
        *changed_pictures(new, stored, stem),
        *([] if ours else changed_markup(new, stored)),
        *islice(changed_traces(new, stored), 3),
    ]
    cell.comparison_traceback += changes
    return not changes


compare_text, IPyNbCell.compare_outputs = IPyNbCell.compare_outputs, compare_outputs
next_message, IPyNbFile.get_kernel_message = IPyNbFile.get_kernel_message, get_kernel_message
coalesce_streams, nbval.plugin.coalesce_streams = nbval.plugin.coalesce_streams, as_displayed
