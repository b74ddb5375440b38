"""The exact marks of a solution, and their removal. Nothing else is ever removed."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple
from urllib.parse import unquote

from chapters import tags
from markup import Box, boxes, lines_of
from nbformat import NotebookNode

NBGRADER = re.compile(r"(\s*)\W*?(BEGIN|END) (SOLUTION|HIDDEN TESTS|MARK SCHEME)\W*")


class UnclearMark(ValueError):
    """It is not clear where a solution ends. The line is counted from 0."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line
        self.cell = 0


class Stripped(NamedTuple):
    notebook: NotebookNode  # with no solution and no output
    lines: list[list[str | None]]  # of each cell of the original; None where one was removed
    solutions: int  # how many were removed


def strip(notebook: NotebookNode) -> Stripped:
    """Return a notebook without its marked solutions, and without anything that a run left."""
    kept = []
    every_line = []
    count = 0
    gate = None  # the cell and line of a `solution-start` that is still open
    for number, cell in enumerate(deepcopy(notebook).cells):
        lines: list[str | None] = [*lines_of(cell.source)]
        try:
            if cell.cell_type == "markdown":
                count += sum(box.kind == "solution-start" for box in boxes(cell.source))
                gate = _remove_gated(lines, cell.source, number, gate)
                count += _remove_folds(lines, cell.source)
            elif gate:
                lines = [None] * len(lines)
            if _is_marked(cell):
                lines = [None] * len(lines)
                count += 1
            count += remove_regions(lines, code=cell.cell_type == "code")
        except UnclearMark as error:
            error.cell = number
            raise
        every_line.append(lines)
        cell.source = joined(lines)
        if cell.source.strip() or None not in lines:
            kept.append(_without_leftovers(cell))
    if gate:
        unclosed = UnclearMark("This `solution-start` has no `solution-end`.", gate[1])
        unclosed.cell = gate[0]
        raise unclosed
    metadata = {key: value for key, value in notebook.metadata.items() if key != "widgets"}
    stripped = NotebookNode(notebook | {"cells": kept, "metadata": NotebookNode(metadata)})
    return Stripped(stripped, every_line, count)


def joined(lines: list[str | None]) -> str:
    return "\n".join(line for line in lines if line is not None)


def remove_regions(lines: list[str | None], code: bool) -> int:
    """Remove what lies between nbgrader's marks, leaving a stub in code. Return their count."""
    count = 0
    opened = None
    for i, line in enumerate(lines):
        mark = NBGRADER.fullmatch(line or "")
        if opened is not None or mark:
            lines[i] = None
        if not mark:
            continue
        if (mark[2] == "BEGIN") != (opened is None):
            raise UnclearMark("nbgrader's BEGIN and END marks must come in pairs.", i)
        opened = i if mark[2] == "BEGIN" else None
        count += opened is None
        if code and mark.group(2, 3) == ("BEGIN", "SOLUTION"):
            stub = "raise NotImplementedError  " if mark[1] else ""  # a block needs a statement
            lines[i] = f"{mark[1]}{stub}# YOUR CODE HERE"
    if opened is not None:
        raise UnclearMark("This BEGIN mark has no END mark.", opened)
    return count


def _is_marked(cell: NotebookNode) -> bool:
    marks = filter(None, map(NBGRADER.fullmatch, lines_of(cell.source)))
    has_region = any(mark[3] == "SOLUTION" for mark in marks)
    by_nbgrader = cell.metadata.get("nbgrader", {}).get("solution") and not has_region
    return bool(by_nbgrader) or "solution" in {tag.lower() for tag in tags(cell)}


def _remove_folds(lines: list[str | None], text: str) -> int:
    every_box = list(boxes(text))
    solutions = [box for box in every_box if _is_solution(box) and lines[box.first] is not None]
    for box in solutions:
        if any(_puts_in_doubt(other, box) for other in every_box):
            raise UnclearMark(
                "It is not clear where this solution ends. Close it in the same cell, and make "
                "its fence longer than any other fence there.",
                box.first,
            )
        lines[box.first : box.last] = [None] * (box.last - box.first)
    return len(solutions)


def _is_solution(box: Box) -> bool:
    return box.kind == "solution" or (box.kind, box.title.lower()) == ("dropdown", "solution")


def _puts_in_doubt(other: Box, solution: Box) -> bool:
    """Say whether a solution may have been closed by a fence that was meant for another block."""
    if solution.first <= other.first < solution.last:
        return not other.closed
    bare = other.kind in ("div", "code") and not other.title
    return other.first >= solution.last and bare and other.fence == solution.fence


def _remove_gated(
    lines: list[str | None], text: str, cell: int, gate: tuple[int, int] | None
) -> tuple[int, int] | None:
    """Remove all from `solution-start` to `solution-end`. Return a start that is still open."""
    start = 0
    for box in _gates(text):
        if (box.kind == "solution-start") == bool(gate):
            raise UnclearMark(
                "`solution-start` and `solution-end` must come in pairs.", box.first
            )
        if gate:
            lines[start : box.last] = [None] * (box.last - start)
        start = box.first
        gate = None if gate else (cell, box.first)
    if gate:
        lines[start:] = [None] * (len(lines) - start)
    return gate


def _gates(text: str) -> Iterator[Box]:
    return (box for box in boxes(text) if box.kind in ("solution-start", "solution-end"))


def _without_leftovers(cell: NotebookNode) -> NotebookNode:
    cell.metadata.pop("nbgrader", None)
    if cell.cell_type == "code":
        cell.outputs = []
        cell.execution_count = None
    for name in list(cell.get("attachments", {})):
        if f"attachment:{name}" not in unquote(cell.source):
            del cell.attachments[name]
    return cell
