"""Finding what looks like an answer but has no mark. It removes nothing: a find stops the build.

It reads headings, titles, lead-ins, comments, classes, tags and names, but not running prose.
"""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from chapters import tags
from nbformat import NotebookNode

START = r"(?:(?<![^\W\d_])|(?<=[a-z])(?=[A-Z]))"  # of a word, in snake_case and CamelCase too
WORD = rf"{START}(?i:solution|answer|(?:soln?s?|ans)(?![^\W\d_]))"
FEW = r"(?:[\w.'’()#-]+\W+?){0,3}?"  # words that may stand beside it in a label
MARGIN = r"^[\s>]*(?:(?:[-+*]|\w{1,3}[.)]|\(\w{1,3}\))\s+)*"  # of a quotation or a list
SIGNS = r"[^\w\s]*\s*"

# Each matches within one line.
IN_CODE = [
    rf"(?:#|//|^\s*%).*{WORD}",  # a comment, a heading or a magic
    rf"(?=[A-Z]){WORD}\w*(?:\s+\S{{1,6}})?[*_]*:",  # "Answer:", wherever it stands
]
IN_TEXT = [
    rf"{MARGIN}(?:#|//|%).*{WORD}",
    IN_CODE[1],
    rf"(?::::|```|~~~|^\s*\.\. ).*{WORD}",  # a directive's name or title
    rf"^[\s>]*:?(?:class[\w-]*|name|tags|title|caption|sync):.*{WORD}",
    rf"(?:\{{\s*[.#][^}}]*|\\(?:begin|\w*section|paragraph|textbf|emph)\*?\{{[^}}]*){WORD}",
    rf"!\[[^\]]{{0,20}}{WORD}",  # a picture that is called one
    rf"{MARGIN}{SIGNS}(?:\*+|_+)(?=\w)[^*_]{{0,40}}{WORD}[^*_]{{0,40}}[*_]",  # a lead-in in bold
    rf"{MARGIN}{SIGNS}(?=[A-Z]){FEW}{WORD}\w*(?:\s+(?:to|for) {FEW})?"
    r"[\s\d().]*\w?\)?\s*(?:[:=—–]|- |$)",
    rf"{MARGIN}{SIGNS}(?=[A-Z]){WORD}\w*[\s\d()]*\w?\)?\.\s",
    rf"^\W*{WORD}\w*[\s\d]*(?::|$)",
]
# Each may match across lines.
ACROSS_LINES = [
    rf"<!--(?:(?!-->)[\s\S])*?{WORD}",
    rf"<[a-zA-Z][^<>]*?{WORD}[^<>]*>",  # a tag's name, class or other attribute
    rf"(?i:<(summary|h\d|b|strong|em|i|u|font|span|button|legend|caption|th|dt)\b)[^>]*>"
    rf"(?:(?!(?i:</\1))[\s\S]){{0,200}}?{WORD}",
    rf"{WORD}(?=.*\n\s*([=~^*#-])\1{{2,}}\s*$(?<!~~~))",  # a heading that is underlined
    rf"{WORD}(?=.*\|.*\n[\s|:]*-[-\s|:]*$)",  # a table's heading
    rf"{WORD}(?=.*\n: )",  # a defined term
]


class Find(NamedTuple):
    cell: int | None  # counted from 0, as is the line
    line: int | None
    text: str  # what to declare public, if it is


def names_an_answer(name: str) -> bool:
    return bool(re.search(WORD, name))


def in_lines(lines: list[str | None], code: bool) -> list[int]:
    """Return the lines in doubt. A line that is None has been removed."""
    texts = [line or "" for line in lines]
    code = code and not re.match(r"%%(markdown|html|latex)", texts[0], re.I)
    rules = IN_CODE if code else IN_TEXT
    suspects = (i for i, text in enumerate(texts) if names_an_answer(text))
    found = {i for i in suspects if any(re.search(rule, texts[i]) for rule in rules)}
    whole = "\n".join(texts)
    for rule in [] if code else ACROSS_LINES:
        for match in re.finditer(rule, whole, re.M):
            word = re.search(WORD, match[0])
            found.add(whole.count("\n", 0, match.start() + (word.start() if word else 0)))
    return sorted(found)


def in_notebook(notebook: NotebookNode, kept: list[list[str | None]]) -> Iterator[Find]:
    """Scan what is left of a notebook. ``kept`` has the remaining lines of each cell."""
    after_solution = False
    for number, (cell, lines) in enumerate(zip(notebook.cells, kept, strict=True)):
        if any(lines):
            for i in in_lines(lines, code=cell.cell_type == "code"):
                yield Find(number, i, str(lines[i]).strip())
            for name, value in cell.metadata.items():
                entry = f"{name}: {json.dumps(value, ensure_ascii=False)}"
                if name not in ("nbgrader", "load") and names_an_answer(entry):
                    yield Find(number, None, entry)
            if after_solution and "remove-cell" in tags(cell):  # its check may quote the answer
                yield Find(
                    number, None, f"a hidden cell after a solution: {cell.source[:40]!r}"
                )
        after_solution = lines[-1] is None
