"""The files that go with a page: those that its code needs, and those that its text names."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from chapters import BOOK, PAGES, ROOT, SUFFIXES, prose, read
from markup import PICTURE, destinations
from nbformat import NotebookNode

QUOTED = re.compile(r"""["']([^"'\n]{1,200}\.\w+)["']""")
RUN = re.compile(r"^\s*(?:%run|%load|!\s*python3?)\s+(?:-\w+\s+)*([^\s'\"]+)", re.M)
IMPORT = re.compile(r"(?:^|;)\s*(?:from\s+([\w.]+)\s+import|import\s+([\w., ]+))", re.M)
INCLUDED = re.compile(r"(?:\{(?:literal)?include\}|include::|:(?:load|file):) +(.+)")
OFFERED = re.compile(r"\{download\}`(?:[^`<]*<)?([^`>]+)")


def code_of(notebook: NotebookNode) -> str:
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code")


def code_in(file: Path) -> str:
    if file.suffix == ".ipynb":
        return code_of(read(file))
    return file.read_text(encoding="utf-8", errors="replace") if file.suffix == ".py" else ""


def imports(code: str) -> set[str]:
    """Return the dotted names of the modules that some code imports."""
    lists = (single or several for single, several in IMPORT.findall(code))
    return {part.split()[0] for each in lists for part in each.split(",") if part.strip()}


def files_beside(page: Path) -> list[Path]:
    """Return the files in a page's folder and below it, other than notebooks and pages."""
    found = []
    for folder, below, names in os.walk(page.parent):
        below[:] = [name for name in below if name[0] not in "._"]
        found += [Path(folder, name) for name in names if name[0] != "."]
    return [file for file in found if file.suffix != ".ipynb" and file not in PAGES]


def needed_files(notebook: NotebookNode, page: Path) -> list[Path]:
    """Return the files that a notebook's code names, runs or imports, and those that they do."""
    found: set[Path] = set()
    folders = {page.parent}  # where Python may look for a module
    waiting = [(code_of(notebook), page.parent)]
    while waiting:
        code, folder = waiting.pop()
        if "sys.path" in code:
            folders |= {
                page.parent / name for name in re.findall(r"""["']([\w./ -]+)["']""", code)
            }
        new = set(_within_the_book(_named(code, page, {folder, *folders}))) - found - {page}
        found |= new
        waiting += [(code_in(file), file.parent) for file in new]
    return sorted(found)


def _named(code: str, page: Path, folders: set[Path]) -> Iterator[Path]:
    names = {*QUOTED.findall(code), *RUN.findall(code)}
    names |= {f"{name}.py" for name in RUN.findall(code)}
    yield from (folder / name for folder in folders for name in names)
    yield from (file for file in files_beside(page) if file.name in names)
    for module in {name.partition(".")[0] for name in imports(code)} - {"", "elmbook"}:
        for folder in folders:
            yield folder / f"{module}.py"
            yield from (folder / module).rglob("*.py")


def link_targets(notebook: NotebookNode, page: Path) -> dict[str, Path]:
    """Map each of a page's links within the book to the file that it names."""
    links = (link.partition("#")[0] for link in destinations(prose(notebook)))
    local = (link for link in links if link and not re.match(r"\w+:|/", link))
    return {link: Path(os.path.normpath(page.parent / unquote(link))) for link in local}


def linked_files(notebook: NotebookNode, page: Path) -> list[Path]:
    """Return the files, other than pages, that a page links to. The site has a copy of each."""
    files = _within_the_book(link_targets(notebook, page).values())
    return sorted({file for file in files if not is_page(file)})


def is_page(file: Path) -> bool:
    """A page of ours that _toc.yml leaves out is still a page, and is not offered as a file."""
    return file in PAGES or (file.parent == BOOK and file.suffix in SUFFIXES)


def shown_files(notebook: NotebookNode, page: Path) -> list[Path]:
    """Return a page's pictures, and the files that it includes, loads or offers to download."""
    found: set[Path] = set()
    waiting = [prose(notebook)]
    names = [cell.metadata["load"] for cell in notebook.cells if "load" in cell.metadata]
    while waiting:
        text = waiting.pop()
        names += [picture[2] for picture in PICTURE.finditer(text)]
        names += [*INCLUDED.findall(text), *OFFERED.findall(text)]
        folders = {page.parent, *(file.parent for file in found)}
        paths = (
            (ROOT if name.startswith("/") else folder) / unquote(name.strip().lstrip("/"))
            for name in names
            for folder in folders
        )
        new = set(_within_the_book(paths)) - found
        found |= new
        waiting += [prose(file) for file in new if file.suffix in (".md", ".rst")]
    return sorted(found)


def files_of(notebook: NotebookNode, page: Path) -> list[Path]:
    """Return every file that is published, in some form, because of this page."""
    kinds = needed_files, linked_files, shown_files
    return sorted({file for kind in kinds for file in kind(notebook, page)})


def _within_the_book(paths: Iterable[Path]) -> Iterator[Path]:
    files = (Path(os.path.normpath(path)) for path in paths)
    return (file for file in files if ROOT in file.parents and os.path.isfile(file))
