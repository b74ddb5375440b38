"""The notebooks are a regression test, and fit for a reader, only while these things hold."""

import ast
import copy
import re
import subprocess
import sys
from collections import Counter

import chapters
import pytest
from chapters import BOOK, NUMBERS, PAGES, is_ours, is_visible, prose, read, tags, tidy
from reference import filled

from elmbook.display.traces import KIND

NOTEBOOKS = [path for path in chapters.NOTEBOOKS if is_ours(read(path))]
REFERENCE = [
    BOOK / f"{name}.md"
    for name in ("terms", "api", "benchmarks", "notation", "bibliography", "teaching")
]
OURS = [*NOTEBOOKS, *REFERENCE, BOOK / "contributing.md"]
notebooks = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def code_cells(path):
    return [cell for cell in read(path).cells if cell.cell_type == "code" and cell.source]


def test_the_table_of_contents_and_the_map_list_our_chapters():
    assert {path for path in BOOK.glob("*.ipynb") if is_ours(read(path))} <= set(PAGES)
    listed = re.findall(r"^\d+\. \[.*\]\((.*\.ipynb)\)", prose(PAGES[0]), re.M)
    assert {path.name for path in NOTEBOOKS if path in NUMBERS} <= set(listed)


@notebooks
def test_every_cell_is_compared_and_no_picture_is_stored(path):
    cells = code_cells(path)
    # nbval silently passes a cell that has no execution count.
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        assert "NBVAL_" not in cell.source
        assert tags(cell) <= {
            "hide-input",
            "remove-input",
            "remove-cell",
            "recipe",
            "solution",
            "shows-warning",
        }
        for output in cell.outputs:
            data = output.get("data", {})
            drawn = data.get("text/plain", "").startswith(("Figure", "Explorer"))
            expected = {"text/plain", KIND} if drawn else {"text/plain"}
            if "solution" in tags(cell):  # its result is out of sight before it is run
                assert data["text/html"].startswith("<details>")
                continue
            assert "name" in output or set(data) - {"text/latex"} == expected


@pytest.mark.skipif(
    set(PAGES) != set(OURS), reason="Added pages move the numbers, which the build sets anew."
)
@pytest.mark.parametrize("path", OURS, ids=lambda path: path.stem)
def test_make_refresh_has_nothing_to_rewrite(path):
    if path.suffix == ".md":
        assert filled(prose(path)) == prose(path)
    else:
        tidied = copy.deepcopy(read(path))
        tidy(tidied, path)
        assert tidied == read(path)


@notebooks
def test_each_check_quotes_words_that_are_on_the_page(path):
    nodes = (node for cell in code_cells(path) for node in ast.walk(ast.parse(cell.source)))
    calls = [
        n for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "id", "") == "check"
    ]
    text = " ".join(prose(path).split())
    # A quoted number must end where the quotation does: "about 25" is not in "about 250".
    patterns = [rf"(?<![\d.]){re.escape(call.args[1].value)}(?![.,]?\d)" for call in calls]
    assert calls and [pattern for pattern in patterns if not re.search(pattern, text)] == []


def names(node, context):
    """Return the global names that some code stores or loads."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, context) else set()
    inner = set().union(*(names(child, context) for child in ast.iter_child_nodes(node)))
    scopes = ast.FunctionDef | ast.Lambda | ast.ListComp | ast.DictComp | ast.SetComp
    if not isinstance(node, scopes | ast.GeneratorExp):
        return inner
    if context is ast.Store:
        return {node.name} if isinstance(node, ast.FunctionDef) else set()
    own = {
        n.id
        for n in ast.walk(node)
        if isinstance(getattr(n, "ctx", 0), ast.Store) and hasattr(n, "id")
    }
    own |= {n.arg for n in ast.walk(node) if isinstance(n, ast.arg)}
    return inner - own - {n.name for n in ast.walk(node) if isinstance(n, ast.FunctionDef)}


@notebooks
def test_any_cell_can_be_run_again(path):
    """A name that a cell takes from another is set in one cell only, and is no generator."""
    stores, borrowed = Counter(), set()
    for cell in code_cells(path):
        own = set()
        for statement in ast.parse(cell.source).body:
            stored, loaded = names(statement, ast.Store), names(statement, ast.Load)
            if isinstance(statement, ast.FunctionDef):  # it may be called from any cell
                borrowed |= loaded
            else:
                borrowed |= loaded - own - (stored if hasattr(statement, "body") else set())
            own |= stored
        stores.update(own)
    assert {name for name in borrowed if stores[name] > 1 or name == "rng"} == set()


@notebooks
def test_the_visible_cells_need_no_hidden_one(path):
    script = "\n".join(cell.source for cell in code_cells(path) if is_visible(cell))
    command = [sys.executable, "-m", "ruff", "check", "--select", "F821", "-"]
    run = subprocess.run(command, input=script, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stdout


@pytest.mark.parametrize("path", [p for p in NOTEBOOKS if p in NUMBERS], ids=lambda p: p.stem)
def test_exercises_have_a_place_to_work_and_one_is_left_to_set(path):
    cells, folds = read(path).cells, []
    for exercise, blank, fold in zip(cells, cells[1:], cells[2:], strict=False):
        if exercise.source.startswith(":::{exercise}"):
            assert (blank.cell_type, blank.source) == ("code", "")
            folds.append(fold.source.splitlines()[0].removeprefix(":::{dropdown} "))
    assert len(folds) >= 4 and folds == ["Solution"] * (len(folds) - 1) + ["Hint"]
    for cell in code_cells(path):
        last = ast.parse(cell.source).body[-1]
        if tags(cell) == {"solution", "remove-cell"}:
            assert cell.source.startswith("# Checks of the solution\n")
        elif "solution" in tags(cell):
            assert ast.unparse(last).startswith("answer(")
            assert cell.source.startswith("# The solution's code\n")
        elif is_visible(cell):
            assert cell.outputs or not any(isinstance(n, ast.Assert) for n in ast.walk(last))


@notebooks
def test_a_solution_imports_what_it_uses(path):
    """So it still runs if a reader, at work on the exercise, has taken one of those names."""

    def imported(cell):
        lines = (
            n for n in ast.parse(cell.source).body if isinstance(n, ast.Import | ast.ImportFrom)
        )
        return {alias.asname or alias.name for line in lines for alias in line.names}

    elsewhere = set().union(*map(imported, code_cells(path)))
    for cell in (cell for cell in code_cells(path) if tags(cell) == {"solution"}):
        assert names(ast.parse(cell.source), ast.Load) & elsewhere <= imported(cell)


@pytest.mark.parametrize("command", [["check"], ["format", "--check"]])
def test_ruff_passes_our_chapters(command):
    run = subprocess.run(
        [sys.executable, "-m", "ruff", *command, *NOTEBOOKS], capture_output=True
    )
    assert run.returncode == 0, run.stdout.decode()


@pytest.mark.parametrize("path", OURS, ids=lambda path: path.stem)
def test_links_name_headings_as_jupyter_does(path):
    for page, heading in re.findall(r"\]\(([\w.-]*)#([^\s)]+)", prose(path)):
        headings = re.findall(r"^#+ (.*)", prose(BOOK / page if page else path), re.M)
        assert heading in [each.replace(" ", "-") for each in headings], f"{page}#{heading}"
    assert "(bibliography.md)" not in prose(path)
