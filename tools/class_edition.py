"""The edition for a class: a copy of the source without its solutions, which alone is built."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import nbformat
import scan
import yaml
from chapters import PAGES, ROOT, SUFFIXES, read
from edition import STRIPPED
from marks import UnclearMark, joined, remove_regions, strip
from markup import lines_of
from nbformat import NotebookNode
from page_files import files_of

REMEDIES = """
Nothing was built. Each place above needs one of two remedies.

1. If it is a solution, mark it. Tag its cell `solution`, or put it in a fold titled just
   "Solution", or between nbgrader's marks. Take a file of answers out of the page.
2. If students may see it, declare it public. With every place above declared, this part
   of _config.yml would read:

"""


def make_copy(copy: Path) -> str:
    """Write the stripped source to an empty folder, or stop. Return the receipt."""
    counts = {}
    unclear = {}
    for file in _source_files():
        target = copy / file.relative_to(ROOT)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            counts[file] = _write_stripped(file, target)
        except UnclearMark as error:  # the file stays out of the copy
            unclear[file] = f"{_place(file, error.cell, error.line)}: {error}"
        except SystemExit as error:
            unclear[file] = str(error)
    carried = {page: [] if page in unclear else _carried_by(page) for page in PAGES}
    published = list(dict.fromkeys([*PAGES, *sum(carried.values(), []), *_static_files()]))
    if problems := [unclear[file] for file in published if file in unclear]:
        raise SystemExit("\n".join([*problems, "Nothing was built."]))
    _refuse_doubts(published)
    (copy / STRIPPED).touch()
    return _receipt(counts, carried)


def _source_files() -> Iterator[Path]:
    for folder, below, names in os.walk(ROOT, followlinks=True):
        below[:] = [name for name in below if _is_source(Path(folder, name))]
        files = (Path(folder, name) for name in names if name[0] != ".")
        yield from filter(Path.is_file, files)


def _is_source(folder: Path) -> bool:
    generated = folder.name[0] == "." or folder.name in ("_build", "__pycache__")
    return not (generated or folder == ROOT / "tests" or (folder / "pyvenv.cfg").exists())


def _write_stripped(file: Path, target: Path) -> int:
    """Copy one file, and return how many solutions were removed from it."""
    if file.suffix == ".ipynb":
        stripped = strip(read(file))
        nbformat.write(stripped.notebook, target)
        return stripped.solutions
    if file.suffix == ".md" and (stripped := strip(read(file))).solutions:
        target.write_text(_as_myst(stripped.notebook), encoding="utf-8")
        return stripped.solutions
    lines = _text_lines(file)
    if count := remove_regions(lines, code=file.suffix == ".py"):
        target.write_text(joined(lines), encoding="utf-8", errors="surrogateescape")
    else:
        shutil.copy(file, target)
    return count


def _text_lines(file: Path) -> list[str | None]:
    """Return the lines of a file, if it has the word that every mark of nbgrader's has."""
    content = file.read_bytes()
    if b"BEGIN " not in content and file.suffix not in (
        ".py",
        ".r",
        ".R",
        ".txt",
        ".tex",
        ".html",
    ):
        return [""]
    return [*lines_of(content.decode("utf-8", "surrogateescape"))]


def _as_myst(notebook: NotebookNode) -> str:
    parts = [f"---\n{json.dumps(notebook.metadata)}\n---"] if notebook.metadata else []
    for cell in notebook.cells:
        metadata = json.dumps(
            {key: value for key, value in cell.metadata.items() if key != "load"}
        )
        if cell.cell_type == "markdown":
            parts.append(f"+++ {metadata}\n\n{cell.source}")
        else:
            fence = "`" * 12
            options = f"---\n{metadata}\n---"
            parts.append(f"{fence}{{{cell.cell_type}-cell}}\n{options}\n{cell.source}\n{fence}")
    return "\n\n".join(parts) + "\n"


def _carried_by(page: Path) -> list[Path]:
    return files_of(strip(read(page)).notebook, page)


def _config() -> dict:
    return yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))


def _static_files() -> Iterator[Path]:
    settings = _config()["sphinx"]["config"]
    for name in [*settings.get("html_static_path", []), *settings.get("html_extra_path", [])]:
        yield from filter(Path.is_file, [ROOT / name, *(ROOT / name).rglob("*")])


def _refuse_doubts(files: list[Path]) -> None:
    public = _config().get("public") or {}
    places = []
    extended = {name: list(lines) for name, lines in public.items()}
    for file in files:
        name = file.relative_to(ROOT).as_posix()
        for find in _finds_in(file):
            if find.text not in public.get(name, []):
                places.append(f"{_place(file, find.cell, find.line)}: {find.text}")
                extended.setdefault(name, []).append(find.text)
    if places:
        entries = yaml.safe_dump({"public": extended}, allow_unicode=True, width=1000)
        opening = "These look like solutions, but are not marked.\n"
        raise SystemExit("\n".join([opening, *places, REMEDIES + entries]))


def _finds_in(file: Path) -> Iterator[scan.Find]:
    if scan.names_an_answer(name := file.relative_to(ROOT).as_posix()):
        yield scan.Find(None, None, f"the name {name}")
    if file.suffix in SUFFIXES:
        notebook = read(file)
        yield from scan.in_notebook(notebook, strip(notebook).lines)
        return
    lines = _text_lines(file)
    remove_regions(lines, code=False)
    for i in scan.in_lines(lines, code=file.suffix.lower() in (".py", ".r")):
        yield scan.Find(None, i, str(lines[i]).strip())


def _place(file: Path, cell: int | None, line: int | None) -> str:
    """Count from 1: a notebook's cells, and the lines of a cell or of a text file."""
    place = file.relative_to(ROOT).as_posix()
    if cell is not None and file.suffix == ".ipynb":
        place += f", cell {cell + 1}"
    elif cell is not None and file.suffix in SUFFIXES:
        line = _first_line(file, cell) + (line or 0)
    return place if line is None else f"{place}, line {line + 1}"


def _first_line(file: Path, cell: int) -> int:
    """Return the line of a text page at which one of its cells begins."""
    text = file.read_text(encoding="utf-8-sig")
    start = end = 0
    for each in read(file).cells[: cell + 1]:
        start = max(text.find(each.source, end), end)
        end = start + len(each.source) * (text.find(each.source, end) >= 0)
    return text.count("\n", 0, start)


def _receipt(counts: dict[Path, int], carried: dict[Path, list[Path]]) -> str:
    lines = ["The edition for a class:"]
    for page, files in carried.items():
        lines.append(f"  {page.relative_to(ROOT).as_posix()}: {counts[page]} removed")
        for file in files:
            removed = f", with {counts[file]} removed" if counts.get(file) else ""
            lines.append(f"      carries {file.relative_to(ROOT).as_posix()}{removed}")
    lines.append("No scan is complete. Read these counts, and the site, before you publish.")
    return "\n".join(lines)
