"""nbval fails on every change of a result, and on nothing else."""

import subprocess
import sys

import nbformat
from chapters import BOOK, ROOT, read


def test_nbval_fails_on_a_changed_number_figure_or_sentence_and_only_there(tmp_path):
    notebook = read(BOOK / "elm.ipynb")
    changes = {
        "fit.plot(grid, curve,": "fit.plot(grid, curve[::-1],",
        "m, seed = 12": "m, seed = 11",
    }
    changes["A.rank() == 2"] = "A.rank() == 3"
    for cell in notebook.cells:
        for old, new in changes.items():
            cell.source = cell.source.replace(old, new)
    nbformat.write(notebook, tmp_path / "elm.ipynb")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-c",
        "pyproject.toml",
        tmp_path / "elm.ipynb",
    ]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert "3 failed" in said
    for words in ("A figure changed", "mismatch 'stdout'", 'says "a matrix of rank 2"'):
        assert words in said
