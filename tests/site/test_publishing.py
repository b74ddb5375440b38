"""Where the book will live, and what a downloaded chapter holds."""

import json
import os
import re
import subprocess

import edition
import nbformat
import pytest
from chapters import NOTEBOOKS, is_ours, read

OURS = [path for path in NOTEBOOKS if is_ours(read(path))]


@pytest.mark.parametrize(
    ("variables", "remote", "address"),
    [
        ({"GITHUB_REPOSITORY": "Ann/notes"}, "", "https://ann.github.io/notes"),
        ({}, "git@github.com:Ann/ann.github.io.git", "https://ann.github.io"),
        ({}, "https://github.com/ann/notes", "https://ann.github.io/notes"),
        ({"BOOK_URL": "https://example.org/book/"}, "", "https://example.org/book"),
        ({}, "https://example.org/ann/notes.git", None),
    ],
)
def test_the_address_comes_from_the_surroundings(monkeypatch, variables, remote, address):
    monkeypatch.setattr(os, "environ", variables)
    answer = subprocess.CompletedProcess([], 0, remote + "\n")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: answer)
    assert edition.site_address() == address


@pytest.mark.parametrize("path", OURS, ids=lambda path: path.stem)
def test_a_download_is_plain_and_has_its_pictures(path, built):
    notebook = read(built / "notebooks" / path.name)
    nbformat.validate(notebook)
    text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    assert not re.search(r":::|\{prf:|^:\w+:|\.ipynb[)#]", text, re.M)
    assert "answer(" not in re.sub(r"<details.*?</details>", "", text, flags=re.S)
    assert not any("answer(" in cell.source for cell in notebook.cells if "outputs" in cell)
    drawn = json.dumps(read(path)).count("elmbook.traces")
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    assert sum("image/png" in output.get("data", {}) for output in outputs) == drawn
    assert "@title" not in json.dumps(notebook) and "](../" not in text
    script = (built / "notebooks" / path.name).with_suffix(".js").read_text(encoding="utf-8")
    for page, anchor in re.findall(r"\]\([^)]*/book/([\w-]+\.html)#([^)]+)\)", script):
        assert f'id="{anchor}"' in (built / "book" / page).read_text(encoding="utf-8")
