"""Change each number in each visible cell, and run on: every_number.py [CHAPTER ...].

A run should end in a result, or in a message that says what is allowed. This lists the others.
Each run takes the changed cell, and starts further cells for a second. After 30 s it is "slow".
It forks, and so needs Linux or macOS.
"""

import ast
import os
import signal
import sys
import time
import traceback
import warnings
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

import nbformat

BOOK = Path(__file__).parents[2] / "book"


def numbers(tree):
    """Return the numbers that a reader might change. 0, 1 and 2 are mostly axes and powers."""
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [n for n in constants if type(n.value) in (int, float) and n.value not in (0, 1, 2)]


def another(value):
    if isinstance(value, int):
        return min(round(0.8 * value), value - 1)
    return 0.8 * value if 1e-3 <= value < 1e4 else 10 * value


def run(source, names):
    with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        exec(compile(source, "<cell>", "exec"), names)


def outcome(sources, names, seconds):
    """Run the changed cell, and those after it until the time is up."""
    start = time.monotonic()
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            for source in sources:
                run(source, names)
                if time.monotonic() > start + seconds:
                    break
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        if place.filename == "<cell>":
            explained = isinstance(error, AssertionError) and str(error)
        else:
            explained = "elmbook" in Path(place.filename).parts[-3:] and "raise" in place.line
        kind = "message" if explained else "bare"
        return kind, f"{type(error).__name__}: {error}"[:110].replace("\n", " ")
    return "result", ""


def in_a_fork(job, seconds):
    def finish(answer):
        os.write(writing, repr(answer).encode())
        os._exit(0)

    reading, writing = os.pipe()
    if not (child := os.fork()):
        signal.signal(signal.SIGALRM, lambda *_: finish(("slow", "")))
        signal.alarm(seconds)
        finish(job())
    os.close(writing)
    with os.fdopen(reading) as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return ast.literal_eval(answer or "'bare', 'The process died.'")


def sweep(chapter, seconds=1, most=30):
    """Yield the kind of outcome, and a description, for each change."""
    import elmbook.display.figures
    import elmbook.widgets

    elmbook.widgets.explore = elmbook.display.figures.picture = lambda *_, **__: ""
    cells = nbformat.read(BOOK / f"{chapter}.ipynb", 4).cells
    cells, names = [cell for cell in cells if cell.cell_type == "code"], {}
    for i, cell in enumerate(cells):
        tree = ast.parse(cell.source)
        sources = [tree, *(later.source for later in cells[i + 1 :])]
        for node in [] if set(cell.metadata.get("tags", [])) - {"recipe"} else numbers(tree):
            old, node.value = node.value, another(node.value)
            kind, said = in_a_fork(lambda s=sources: outcome(s, names, seconds), most)
            line = cell.source.splitlines()[node.lineno - 1].strip()
            yield kind, f"{chapter}: {old} to {node.value:g} in `{line}`: {said}"
            node.value = old
        run(cell.source, names)


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"
    counts = Counter()
    for chapter in sys.argv[1:] or sorted(path.stem for path in BOOK.glob("*.ipynb")):
        for kind, description in sweep(chapter):
            counts[kind] += 1
            if kind == "bare":
                print(description, flush=True)
    print(dict(counts))
    sys.exit(counts["bare"] > 0)
