"""The pages: their order, and the parts of them that follow from it."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import nbformat
from myst_nb.core.read import read_myst_markdown_notebook
from nbformat import NotebookNode
from sphinx_external_toc.api import TocTree
from sphinx_external_toc.parsing import parse_toc_yaml

ROOT = Path(__file__).resolve().parents[1]
BOOK = ROOT / "book"
SITE_MAP = parse_toc_yaml(ROOT / "_toc.yml")

STATEMENT = re.compile(
    r"^(:::\{(?:prf:)?(\w+)\}(.*)\n:label: (\S+)\n)(?::enumerator: (.*)\n)?", re.M
)
MAP_ENTRY = re.compile(r"^\d+(\. \[.*\]\(([\w-]+\.ipynb)\))", re.M)
PROOF = re.compile(r"^(:::\{prf:proof\}.*\n)(?::enumerated: false\n)?", re.M)
SUFFIXES = (".ipynb", ".md", ".rst")
WIDGET = "application/vnd.jupyter.widget-view+json"
FOLDED = {"hide-input", "remove-input", "remove-cell", "solution"}
CONTENTS = "[Contents](index.ipynb#A-map-of-the-book)"
HOW_TO_RUN = (
    "*For the figures, choose **Run ▸ Run All Cells**. Click grey lines to unfold code.*"
)


def source_of(name: str) -> Path:
    """Find the file that an entry of _toc.yml names, with or without its suffix."""
    for path in (ROOT / f"{name}{suffix}" for suffix in ("", *SUFFIXES)):
        if path.is_file():
            return path
    raise FileNotFoundError(f"_toc.yml lists {name}, but there is no such page.")


def _listed(tree: TocTree) -> list[str]:
    matches = (path for pattern in tree.globs() for path in sorted(ROOT.glob(f"{pattern}.*")))
    pages = (path for path in matches if path.suffix in SUFFIXES)
    return [*tree.files(), *(path.relative_to(ROOT).as_posix() for path in pages)]


def _walk(name: str) -> Iterator[Path]:
    yield source_of(name)
    for tree in SITE_MAP[name].subtrees if name in SITE_MAP else ():
        for child in _listed(tree):
            yield from _walk(child)


PAGES = list(dict.fromkeys(_walk(SITE_MAP.root.docname)))
_NUMBERED = [name for tree in SITE_MAP.root.subtrees if tree.numbered for name in _listed(tree)]
NUMBERS = {source_of(name): number for number, name in enumerate(_NUMBERED, start=1)}


def read(path: Path) -> NotebookNode:
    """Read any page as a notebook. A page of plain text is one with no code."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        return (
            nbformat.reads(text, 4)
            if path.suffix == ".ipynb"
            else read_myst_markdown_notebook(text, path=path)
        )
    except Exception as error:
        raise SystemExit(f"{os.path.relpath(path)} cannot be read: {error}") from None


NOTEBOOKS = [page for page in PAGES if any(c.cell_type == "code" for c in read(page).cells)]


def references_of(path: Path) -> Path:
    """Return the notebook that stores a page's outputs. A text page has no room for its own."""
    return path if path.suffix == ".ipynb" else path.with_name(f".{path.stem}.ipynb")


def is_ours(notebook: NotebookNode) -> bool:
    """Say whether a notebook has asked for the shape of our chapters, and for its tests."""
    return bool(notebook.metadata.get("elmbook_chapter"))


def tags(cell: NotebookNode) -> set[str]:
    return set(cell.metadata.get("tags", []))


def is_visible(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and tags(cell) <= {"recipe"}


def prose(page: Path | NotebookNode) -> str:
    if isinstance(page, Path) and page.suffix != ".ipynb":
        return page.read_text(encoding="utf-8")
    cells = (read(page) if isinstance(page, Path) else page).cells
    return "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def title(path: Path) -> str:
    heading = re.search(r"^# (.*)", prose(path), re.M)
    return heading[1] if heading else path.stem


def tidy(notebook: NotebookNode, path: Path) -> None:
    """Write what Jupyter cannot work out: the numbers, the folds and the way on."""
    if not is_ours(notebook):
        return
    counts: Counter[str] = Counter()

    def numbered(match: re.Match) -> str:
        counts[match[2]] += 1
        return f"{match[1]}:enumerator: {NUMBERS.get(path, 0)}.{counts[match[2]]}\n"

    def on_the_map(match: re.Match) -> str:
        return f"{NUMBERS.get(BOOK / match[2], 0)}{match[1]}"

    def signpost(text: str) -> NotebookNode:
        return nbformat.v4.new_markdown_cell(text, metadata={"tags": ["signpost"]})

    first, *rest = (cell for cell in notebook.cells if "signpost" not in tags(cell))
    later = [page for page in PAGES[PAGES.index(path) + 1 :] if page.parent == path.parent]
    onward = [f"Next: [{title(page)}]({page.name})" for page in later[:1]]
    notebook.cells = [
        first,
        signpost(HOW_TO_RUN),
        *rest,
        signpost(" · ".join([*onward, CONTENTS])),
    ]
    for number, cell in enumerate(notebook.cells):
        cell.id, kept = f"c{number:02}", sorted(tags(cell))
        cell.metadata = {"tags": kept} if kept else {}
        if cell.cell_type == "markdown":
            cell.source = STATEMENT.sub(numbered, cell.source)
            cell.source = PROOF.sub(r"\1:enumerated: false\n", cell.source)
            cell.source = (
                MAP_ENTRY.sub(on_the_map, cell.source) if path == PAGES[0] else cell.source
            )
        elif FOLDED & set(kept):
            cell.metadata["jupyter"] = {"source_hidden": True}
    kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
    notebook.metadata = {
        "elmbook_chapter": True,
        "kernelspec": kernel,
        "language_info": {"name": "python"},
    }


def may_warn(notebook: NotebookNode, cell: NotebookNode) -> bool:
    return not is_ours(notebook) or "shows-warning" in tags(cell)


def is_complaint(output: dict, warning_allowed: bool) -> bool:
    """Say whether an output is a failed check of the prose, or a warning that nobody meant."""
    if output.get("name") != "stderr":
        return False
    return not warning_allowed or "this run differs from the text" in output["text"]


def complaints(notebook: NotebookNode) -> list[str]:
    return [
        output.text
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if is_complaint(output, may_warn(notebook, cell))
    ]
