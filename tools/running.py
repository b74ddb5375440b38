"""Running the notebooks, one to a core, unless nothing that they depend on has changed."""

import os
import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import takewhile
from pathlib import Path

import joblib
import nbformat
from chapters import ROOT, complaints, is_ours, read, tags
from edition import is_stripped
from nbclient import NotebookClient
from nbformat import NotebookNode, v4
from page_files import files_beside, needed_files

# The place of a warning in the code names a file of the machine that ran it.
PLACE = re.compile(r"^\S.*?:\d+: (?=\w*Warning: )", re.M)
COLOUR = re.compile(r"\x1b\[[\d;]*m")
# The longest goes first. Those that read other chapters' experiments go last, and find them stored.
TURNS = {"rbm": -1, "cures": 1, "scorecard": 2, "test_replication": 2, "test_real_tables": 2}
CONTROLS = {"raises-exception", "skip-execution"}  # the tags that change a run
WITHOUT_SOLUTIONS = """This page ran without its solutions, as a student's download would. If the
cell needs one, tag it `solution` too, or define a stub in an earlier cell. If it is meant to
fail until the student has done the work, tag it `raises-exception`."""


def fingerprint(files: Sequence[Path]) -> str:
    contents = [
        (path.relative_to(ROOT).as_posix(), path.read_bytes()) for path in sorted(files)
    ]
    return str(joblib.hash(contents))


def share_results() -> Path:
    """Let the build, nbval and `make refresh` share the experiments' results.

    Return the cache's folder, which is emptied whenever the package or its pins have changed.
    """
    package = [path for path in ROOT.glob("elmbook/**/*.*") if path.suffix != ".pyc"]
    caches = Path(os.environ.get("ELMBOOK_CACHE") or ROOT / "_build/cache")
    cache = caches / fingerprint([*package, ROOT / "requirements.txt"])
    if not cache.exists():
        shutil.rmtree(caches, ignore_errors=True)
        cache.mkdir(parents=True, exist_ok=True)
    os.environ.setdefault("ELMBOOK_RESULTS", str(cache / "results"))
    return cache


def run(paths: Sequence[Path], purpose: str) -> tuple[dict[Path, NotebookNode], list[str]]:
    """Return the notebooks that ran cleanly, and what went wrong in the rest."""
    import matplotlib.font_manager  # noqa: F401 (its first scan of the fonts writes to stderr)

    cache = share_results() / purpose
    # The kernels get no one's start-up files, and keep their chatter to themselves.
    profile = cache / "profile_default"
    profile.mkdir(parents=True, exist_ok=True)
    (profile / "ipython_kernel_config.py").write_text("c.IPKernelApp.log_level = 'ERROR'\n")
    os.environ["IPYTHONDIR"] = str(cache)
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    done = {}
    problems = []

    def attempt(path: Path) -> None:
        try:
            notebook = _with_outputs(read(path), path, cache)
            said = complaints(notebook)
        except Exception as error:
            said = [COLOUR.sub("", str(error)), WITHOUT_SOLUTIONS * is_stripped()]
        if said:
            problems.append("\n".join([f"{path.relative_to(ROOT).as_posix()} failed:", *said]))
        else:
            done[path] = notebook

    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        list(pool.map(attempt, sorted(paths, key=lambda path: TURNS.get(path.stem, 0))))
    return done, problems


def _with_outputs(notebook: NotebookNode, path: Path, cache: Path) -> NotebookNode:
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    files = needed_files(notebook, path)
    # A lecturer's page may read anything beside it, and shares no run between the editions.
    surroundings = [] if is_ours(notebook) else [fingerprint(files_beside(path)), is_stripped()]
    key = path.relative_to(ROOT).as_posix(), fingerprint(files), surroundings

    def record(cells: list[NotebookNode]) -> Path:
        code = [(cell.source, sorted(tags(cell) & CONTROLS)) for cell in cells]
        return cache / f"{joblib.hash(repr([key, code]))}.ipynb"

    if not record(cells).exists():
        ran = _execute(cells, path.parent)
        _store(ran, record(cells))
        # Our solutions come after all the other code, so this run serves a class's edition too.
        before = list(takewhile(lambda cell: "solution" not in tags(cell), cells))
        if is_ours(notebook) and before != cells:
            _store(v4.new_notebook(cells=ran.cells[: len(before)]), record(before))
    ran = read(record(cells))
    notebook.metadata |= ran.metadata
    for cell, result in zip(cells, ran.cells, strict=True):
        cell.outputs = result.outputs
        cell.execution_count = result.execution_count
        for output in (each for each in cell.outputs if each.get("name") == "stderr"):
            output.text = PLACE.sub("", output.text)
    return notebook


def _execute(cells: list[NotebookNode], folder: Path) -> NotebookNode:
    """Run some cells in this environment, whatever kernel they were saved with."""
    bare = [
        v4.new_code_cell(cell.source, metadata={"tags": sorted(tags(cell) & CONTROLS)})
        for cell in cells
    ]
    options = {"kernel_name": "python3", "timeout": 900, "coalesce_streams": True}
    return NotebookClient(v4.new_notebook(cells=bare), **options).execute(cwd=folder)


def _store(notebook: NotebookNode, path: Path) -> None:
    """Write under another name first, so that an interrupted build leaves no half of a file."""
    nbformat.write(notebook, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)
