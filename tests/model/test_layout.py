"""Imports run one way, from the book's subjects down to the plumbing."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[2] / "elmbook"
# The folders and modules of one level may import each other, and those of the levels before.
LEVELS = [
    {"_utils", "method"},
    {"_inputs"},
    {"linalg", "layers", "rbm", "datasets"},
    {"_fit"},
    {"_warnings"},
    {"diagnostics", "_result", "_base", "estimators", "__init__"},
    {"tables"},
    {"display", "widgets"},
    {"experiments", "__main__"},
]
MAY_IMPORT = {
    name: set().union(*LEVELS[: i + 1]) for i, level in enumerate(LEVELS) for name in level
}
MAY_IMPORT |= dict.fromkeys(["display", "widgets"], {"display"})  # they know no model


def imported_by(path):
    package = ".".join(path.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("part", sorted(MAY_IMPORT))
def test_a_part_imports_only_what_lies_beneath_it(part):
    files = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/*.py")]
    names = (name for path in files for name in imported_by(path))
    assert {name.split(".")[1] for name in names if name.startswith("elmbook.")} <= MAY_IMPORT[
        part
    ]


def test_every_part_has_a_level_and_few_modules_are_public():
    parts = {Path(path.relative_to(PACKAGE).parts[0]).stem for path in PACKAGE.rglob("*.py")}
    assert parts == set(MAY_IMPORT)
    assert len(list(PACKAGE.glob("[!_]*.py"))) <= 10
