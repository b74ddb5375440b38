"""Which edition is being built, and where it will live. The project itself holds no address."""

import os
import re
import subprocess
from contextlib import suppress
from copy import deepcopy
from importlib.metadata import version

from chapters import ROOT, tags
from nbformat import NotebookNode

WHEEL = f"elmbook-{version('elmbook')}-py3-none-any.whl"
ARCHIVE, PDF = "elmbook-source.zip", "elmbook.pdf"
PAGES_BRANCH = "gh-pages"
SOLUTION = re.compile(r"^:::\{dropdown\} Solution\n.*?\n:::$", re.M | re.S)


def has_solutions() -> bool:
    choice = os.environ.get("SOLUTIONS") or "yes"
    if choice not in ("yes", "no"):
        raise ValueError(f"SOLUTIONS must be yes or no; got {choice!r}.")
    return choice == "yes"


def repository() -> str | None:
    """Return "owner/name", from GITHUB_REPOSITORY or else from a remote on GitHub."""
    if name := os.environ.get("GITHUB_REPOSITORY"):
        return name
    with suppress(OSError):
        command = ["git", "remote", "get-url", "origin"]
        remote = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
        if found := re.search(r"github\.com[:/]([\w.-]+/[\w.-]+?)(\.git)?/?$", remote.strip()):
            return found[1]
    return None


def site_address() -> str | None:
    if address := os.environ.get("BOOK_URL"):
        return address.rstrip("/")
    if not (name := repository()):
        return None
    owner, project = name.split("/")
    host = f"{owner}.github.io".lower()
    return f"https://{host}" if project.lower() == host else f"https://{host}/{project}"


def text_for_edition(text: str) -> str:
    return text if has_solutions() else SOLUTION.sub("", text)


def solution_cells(notebook: NotebookNode) -> list[NotebookNode]:
    """Return the code of the solutions, and the unseen checks that quote them."""
    found, within = [], False
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            within = bool(SOLUTION.search(cell.source))
        elif "solution" in tags(cell) or (within and "remove-cell" in tags(cell)):
            found.append(cell)
    return found


def for_edition(notebook: NotebookNode) -> NotebookNode:
    """Return a copy, without its solutions if the edition is for a class."""
    notebook = deepcopy(notebook)
    if has_solutions():
        return notebook
    secret, cells = solution_cells(notebook), []
    for cell in (cell for cell in notebook.cells if cell not in secret):
        cell.source = text_for_edition(cell.source)
        if cell.source.strip() or cell.cell_type == "code":
            cells.append(cell)
    notebook.cells = cells
    return notebook
