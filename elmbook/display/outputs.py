"""A cell's result, which looks alike in Jupyter and in the rendered book."""

import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from html import escape
from types import ModuleType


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
        lines[0] if isinstance(lines[0], Shown) else Shown(f"<pre>{escape(text)}</pre>", text)
    )
    if rendering():
        return shown
    return replace(shown, html=f"<details>{SUMMARY}Its result</summary>{shown.html}</details>")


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
