"""Run notebooks and store their outputs as nbval's references: refresh.py [NOTEBOOK ...]."""

import os
import sys
from html import escape
from pathlib import Path

import nbformat
from chapters import BOOK, NOTEBOOKS, PAGES, is_ours, read, references_of, tags, tidy
from nbformat import NotebookNode
from reference import filled
from running import run

from elmbook.display.outputs import folded_result
from elmbook.display.traces import KIND

# Pictures and widget state are never compared, and would only swell the history.
KEPT = ("text/plain", "text/latex", KIND)


def keep_references(cell: NotebookNode) -> None:
    for output in (output for output in cell.get("outputs", []) if "data" in output):
        output.data = {kind: output.data[kind] for kind in KEPT if kind in output.data}
        output.metadata = {}
        if "solution" in tags(cell):  # so that it stays out of sight before the chapter is run
            text = f"<pre>{escape(output.data['text/plain'])}</pre>"
            output.data["text/html"] = folded_result(text)
    if "outputs" in cell:  # a widget's own output has nothing left
        cell.outputs = [output for output in cell.outputs if output.get("data") != {}]


def refresh(paths: list[Path]) -> list[str]:
    """Store the notebooks that run cleanly, and renumber every page."""
    os.environ["ELMBOOK_TRACES"] = "1"
    done, problems = run(paths, "refresh")
    for path in NOTEBOOKS:
        notebook = done.get(path) or read(path)
        tidy(notebook, path)
        if path in done and is_ours(notebook):
            for cell in notebook.cells:
                keep_references(cell)
        if path in done or notebook != read(path):
            nbformat.write(notebook, references_of(path))
    for page in (page for page in PAGES if page.suffix == ".md" and page.parent == BOOK):
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
    return problems


if __name__ == "__main__":
    chosen = [Path(name).resolve() for name in sys.argv[1:]]
    if strangers := [path.name for path in chosen if path not in NOTEBOOKS]:
        sys.exit(f"List {', '.join(strangers)} in _toc.yml first.")
    if problems := refresh(chosen or NOTEBOOKS):
        sys.exit("\n\n".join([*problems, "The outputs of these were not stored."]))
