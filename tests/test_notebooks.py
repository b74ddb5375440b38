"""The notebooks are a regression test only while these things hold."""

import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
import yaml

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "book").glob("*.ipynb"))


def test_the_table_of_contents_lists_every_page():
    toc = yaml.safe_load((ROOT / "_toc.yml").read_text())
    listed = [
        toc["root"],
        *(page["file"] for part in toc["parts"] for page in part["chapters"]),
    ]
    pages = [*NOTEBOOKS, *(ROOT / "book").glob("*.md")]
    assert sorted(listed) == sorted(f"book/{page.stem}" for page in pages)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_every_cell_is_compared_and_no_picture_is_stored(path):
    notebook = nbformat.read(path, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    # nbval silently passes a cell that has no execution count.
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert "widgets" not in notebook.metadata
    for cell in cells:
        assert "NBVAL_" not in cell.source
        assert set(cell.metadata.get("tags", [])) <= {"hide-input", "remove-cell"}
        for output in cell.outputs:
            kinds = set(output.get("data", [])) - {"text/latex"}
            assert output.get("name") == "stdout" or kinds == {"text/plain"}


def test_nbval_fails_on_a_changed_number_and_only_there(tmp_path):
    (tmp_path / "book").mkdir()
    for name in ("pyproject.toml", "book/conftest.py"):
        shutil.copy(ROOT / name, tmp_path / name)
    notebook = nbformat.read(ROOT / "book/elm.ipynb", as_version=4)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    (data,) = (output.data for output in outputs if "residual" in output.data["text/plain"])
    data["text/plain"] = data["text/plain"].replace("0.", "1.", 1)
    nbformat.write(notebook, tmp_path / "book/elm.ipynb")
    command = [sys.executable, "-m", "pytest", "-q", "book/elm.ipynb"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 1
    assert "mismatch 'text/plain'" in run.stdout
    assert "1 failed" in run.stdout
