"""Run notebooks and store their text outputs as nbval's references: refresh.py [NOTEBOOK ...]."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

BOOK = Path(__file__).resolve().parents[1] / "book"
KEPT = ("text/plain", "text/latex")


def refresh(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    where = {"metadata": {"path": str(path.parent)}}
    NotebookClient(notebook, timeout=900, record_timing=False, resources=where).execute()
    # Pictures and widget state are never compared, and would only swell the history.
    notebook.metadata.pop("widgets", None)
    notebook.metadata["language_info"] = {"name": "python"}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if "data" in output:
                output.data = {kind: output.data[kind] for kind in KEPT if kind in output.data}
                output.metadata = {}
    nbformat.write(notebook, path)


if __name__ == "__main__":
    with TemporaryDirectory() as results:
        os.environ.setdefault("ELMBOOK_RESULTS", results)
        for path in list(map(Path, sys.argv[1:])) or sorted(BOOK.glob("*.ipynb")):
            print(f"Running {path.name}", flush=True)
            refresh(path)
