"""A cell's result, which looks alike in Jupyter and in the rendered book."""

import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from html import escape
from types import ModuleType
from typing import Any

from .numbers import typeset


def rendering() -> bool:
    """Say whether the cell runs for the rendered book, where there will be no kernel."""
    return bool(os.environ.get("ELMBOOK_STATIC"))


# JupyterLab's styles would hide the triangle that says "this unfolds".
SUMMARY = '<summary style="display: list-item; cursor: pointer">'


@dataclass(frozen=True, repr=False)
class Shown:
    """HTML for the reader. Plain text, and any further ``data``, for nbval."""

    html: str
    text: str
    data: dict = field(default_factory=dict)

    def _repr_mimebundle_(self, **_: object) -> dict:
        return {"text/html": self.html, "text/plain": self.text, **self.data}

    def __repr__(self) -> str:
        return self.text


def answer(*lines: object) -> Shown:
    """Show a solution's result, a table or lines of text. Jupyter keeps it folded."""
    text = "\n".join(map(str, lines))
    shown = (
        lines[0]
        if isinstance(lines[0], Shown)
        else Shown(f"<pre>{escape(typeset(text))}</pre>", text)
    )
    if rendering():
        return shown
    return replace(shown, html=folded_result(shown.html))


def folded_result(html: str) -> str:
    return f"<details>{SUMMARY}<u>Show its result</u></summary>{html}</details>"


SOLUTION_CELLS = ("# The solution's code", "# Checks of the solution")


def _shell() -> Any:
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def keep_solutions_out_of_tracebacks() -> None:
    """In Jupyter, let a solution or a check that fails give its error, without its code."""
    shell = _shell()
    if shell is None or hasattr(shell, "usual_traceback"):
        return
    shell.usual_traceback = shell.InteractiveTB.mode

    def before_cell(cell: Any) -> None:
        shell.in_solution = cell.raw_cell.startswith(SOLUTION_CELLS)
        hidden = shell.in_solution or cell.raw_cell.startswith("# Checks of the text")
        shell.InteractiveTB.set_mode("Minimal" if hidden else shell.usual_traceback)

    shell.events.register("pre_run_cell", before_cell)


def note(text: str) -> None:
    """Print a note on stderr. For a reader, one that quotes a solution is folded instead."""
    tested = rendering() or os.environ.get("ELMBOOK_TRACES")
    if tested or not getattr(_shell(), "in_solution", False):
        print(text, file=sys.stderr)
        return
    from IPython.display import display

    summary = "This run differs from the solution"
    display(Shown(f"<details>{SUMMARY}{summary}</summary>{escape(text)}</details>", summary))


def source(*functions: Callable | ModuleType, folded: bool = True) -> Shown:
    """Show the package's own code for some functions, or a module."""
    from pygments import formatters, highlight, lexers

    code = "\n\n".join(map(inspect.getsource, functions))
    html = highlight(
        code, lexers.get_lexer_by_name("python"), formatters.get_formatter_by_name("html")
    )
    title = f"The package's code for {', '.join(each.__name__ for each in functions)}"
    opening = f'<details class="elm-fold"{"" if folded else " open"}>'
    return Shown(f"{opening}{SUMMARY}{title}</summary>{html}</details>", title)
