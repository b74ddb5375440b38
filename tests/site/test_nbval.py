"""nbval fails on every change of a result, and on nothing else."""

import subprocess
import sys

import nbclient
import nbformat
import pytest
from chapters import BOOK, ROOT, read
from nbformat.v4 import new_code_cell, new_notebook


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
    for words in ("moved by", "mismatch 'stdout'", 'says "a matrix of rank 2"'):
        assert words in said


# Each cell is run with x = 3. Is a change of x to 6 to be seen?
CELLS = {
    "cleared": ("for i in (x, 0):\n    clear_output(wait=True); print(i)", False),
    "cleared, then changed": ("print(0); clear_output(); print(x)", True),
    "updated": ("display(x, display_id=True).update('done')", False),
    "updated, then changed": ("display(0, display_id=True).update(x)", True),
    "silenced": ("x;  # quiet\n# and a comment", False),
    "a semicolon in a comment": ("x * 7  # metres;", True),
    "HTML": ("HTML(f'<b>{x}</b>')", True),
    "a Styler": ("pd.DataFrame([[x]]).style.highlight_max()", True),
    "a steady Styler": ("pd.DataFrame([[1]]).style.highlight_max()", False),
    "grey": ("plt.imshow([[x / 10]], cmap='gray', vmin=0, vmax=1)", True),
    "a steady picture": ("plt.plot([1, 2])", False),
    "skipped": ("1 / 0", False),
}
IMPORTS = """import matplotlib.pyplot as plt, pandas as pd
from IPython.display import HTML, clear_output"""


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    """What nbval says of the stored notebook, for each x."""
    cells = [new_code_cell(IMPORTS), new_code_cell("x = 3")]
    cells += [new_code_cell(source) for source, _ in CELLS.values()]
    cells[-1].metadata.tags = ["skip-execution"]
    notebook = nbclient.execute(new_notebook(cells=cells), kernel_name="python3")
    said, path = {}, tmp_path_factory.mktemp("nbval") / "lab.ipynb"
    for x in (3, 6):
        notebook.cells[1].source = f"x = {x}"
        nbformat.write(notebook, path)
        command = [sys.executable, "-m", "pytest", "-q", "-c", "pyproject.toml", path]
        said[x] = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    return said


@pytest.mark.parametrize("name", CELLS)
def test_nbval_sees_a_change_exactly_where_a_reader_would(failures, name):
    number = 2 + list(CELLS).index(name)
    assert "13 passed, 1 skipped" in failures[3], failures[3]
    assert (f"Cell {number}: Cell outputs differ" in failures[6]) == CELLS[name][1], failures[6]
    assert "-stored.png" in failures[6]
