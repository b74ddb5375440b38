"""A reader changes a seed, a size or the data in a visible cell, and runs on."""

import os
import subprocess
import sys
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from chapters import BOOK, complaints, is_visible, read, tags
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

DIABETES = "from sklearn.datasets import load_diabetes\nX, y = load_diabetes(return_X_y=True)"
WINE = "from sklearn.datasets import load_wine\nX, y = load_wine(return_X_y=True)"

# For each chapter: the edits, and words that its output must then hold.
EDITS = {
    "bounds": ({"paper(10,": "paper(6,", "(len(x), 4000)": "(len(x), 500)"}, "Figure: Fits to"),
    "initial-range": (
        {
            "X, y = load_house_prices()": DIABETES,
            "= 0, 50, 10": "= 1, 30, 5",
            "seed=0, X": "seed=1, X",
        },
        "310 training rows",
    ),
    "width": (
        {
            "X, y = load_house_prices()": DIABETES,
            "300, range(10)": "200, range(3)",
            ", 1000, 2000]": "]",
        },
        "Medians of 3 seeds with 200 training rows",
    ),
    "outlier": (
        {"= 0, 10, 5": "= 0, 1, 5", "outlier(seed=0)": "outlier(seed=1)"},
        "smallest singular value       0.00",
    ),
    "rbm": ({"X, y = load_letters()": WINE}, "160 training rows"),
    "dead-units": (
        {
            "n, queries = 30,": "n, queries = 12,",
            "(3, 5, 7, 10, 20)": "(2, 8)",
            "repeat(*each, 300)": "repeat(*each, 10)",
            "cases[name], 200": "cases[name], 5",
        },
        "mean leverage: 0.130",
    ),
    "flat-limit": (
        {
            "= 2, 12, 1e-7": "= 2, 20, 1e-7",
            "= 8000, 4000, 800": "= 1500, 3200, 100",
            '0.03, 0.1, "RBM", 1': "0.01, 0.3",
        },
        "c: 0.010",
    ),
    "uncertainty": (
        {"LEVEL = 0.9": "LEVEL = 0.8", "n=60, visits=8": "n=30, visits=2", "(15)": "(2)"},
        "80.1% are covered",
    ),
    "your-data": ({'sales[:2500], "Price"': 'CSV, "kind"'}, "AUC"),
}


def execute(notebook, **options):
    NotebookClient(notebook, timeout=900, coalesce_streams=True, **options).execute(cwd=BOOK)


def text(cell):
    outputs = cell.get("outputs", [])
    return "".join(out.get("text") or out.data.get("text/plain", "") for out in outputs)


@pytest.fixture
def csv(tmp_path, rng):
    """A small table with gaps, names, dates, booleans and a target of text."""
    size = rng.normal(size=200)
    table = pd.DataFrame(
        {"size": size, "name": [f"row {i}" for i in range(200)], "big": size > 1}
    )
    table = table.assign(
        day=pd.date_range("2020", periods=200), kind=np.where(size > 0, "a", "b")
    )
    table.mask(rng.random(table.shape) < 0.05).to_csv(tmp_path / "mine.csv", index=False)
    return tmp_path / "mine.csv"


@pytest.mark.parametrize("name", EDITS)
def test_a_chapter_survives_its_reader(name, csv):
    notebook, (edits, expected) = read(BOOK / f"{name}.ipynb"), EDITS[name]
    visible = [cell for cell in notebook.cells if is_visible(cell)]
    for old, new in edits.items():
        (cell,) = (cell for cell in visible if old in cell.source)
        cell.source = cell.source.replace(old, new.replace("CSV", repr(str(csv))))
    # After Run All, the first visible cells are run again.
    notebook.cells += [deepcopy(cell) for cell in visible[:2]]
    figures = sum(text(cell).startswith("Figure") for cell in notebook.cells)
    execute(notebook)  # raises if any cell does
    assert expected in "".join(map(text, notebook.cells))
    assert sum("Figure: " in text(cell) for cell in notebook.cells) == figures
    assert figures
    notes = "".join(complaints(notebook)).splitlines()
    assert (notes or name == "your-data") and all(
        note.startswith("Note: this run differs") for note in notes
    ), notes
    assert list(map(text, notebook.cells[-2:])) == list(map(text, visible[:2]))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="The script forks.")
def test_every_number_of_a_sample_of_chapters_can_be_changed():
    script = Path(__file__).with_name("every_number.py")
    run = subprocess.run(
        [sys.executable, script, "elm", "outlier"], capture_output=True, text=True
    )
    assert run.returncode == 0 and "'result': " in run.stdout, run.stdout + run.stderr


def test_a_note_on_a_solution_is_folded():
    notebook = read(BOOK / "outlier.ipynb")
    failing = new_code_cell("# Checks of the solution\ncheck(False, 'the secret')")
    notebook.cells = [notebook.cells[2], failing]
    execute(notebook)
    (note,) = failing.outputs
    assert note.data["text/html"].startswith("<details>") and "secret" in note.data["text/html"]
    assert "secret" not in note.data["text/plain"]


def test_a_solution_that_fails_does_not_show_its_code():
    notebook = read(BOOK / "elm.ipynb")
    place = next(i for i, cell in enumerate(notebook.cells) if "solution" in tags(cell))
    notebook.cells[place:] = [
        new_code_cell("import elmbook.linalg; elmbook.linalg.least_squares = None"),
        notebook.cells[place],
        new_code_cell("mine = 1 / 0"),
    ]
    execute(notebook, allow_errors=True)
    solution, mine = ("".join(cell.outputs[0].traceback) for cell in notebook.cells[-2:])
    assert "TypeError" in solution and "old" not in solution and "mine" in mine
