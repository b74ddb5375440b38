"""Running the notebooks, one to a core, unless nothing that they depend on has changed."""

import os
import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
from chapters import ROOT, complaints, files_beside, is_ours, named_files, read, tags
from nbclient import NotebookClient
from nbformat import NotebookNode, v4

# The place of a warning in the code names a file of the machine that ran it.
PLACE = re.compile(r"^\S.*?:\d+: (?=\w*Warning: )", re.M)
COLOUR = re.compile(r"\x1b\[[\d;]*m")
# The longest goes first. Those that read other chapters' experiments go last, and find them stored.
TURNS = {
    "rbm": -1,
    "cures": 1,
    "guarantee": 1,
    "scorecard": 2,
    "test_replication": 2,
    "test_real_tables": 2,
}
CONTROLS = {"raises-exception", "skip-execution"}  # the tags that change a run


def fingerprint(files: Sequence[Path]) -> str:
    return str(joblib.hash([(path.name, path.read_bytes()) for path in sorted(files)]))


def share_results() -> Path:
    """Let the build, nbval and `make refresh` share the experiments' results.

    Return the cache's folder, which is emptied whenever the package or its pins have changed.
    """
    package = [path for path in ROOT.glob("elmbook/**/*.*") if path.suffix != ".pyc"]
    cache = ROOT / "_build/cache" / fingerprint([*package, ROOT / "requirements.txt"])
    if not cache.exists():
        shutil.rmtree(cache.parent, ignore_errors=True)
        cache.mkdir(parents=True)
    os.environ.setdefault("ELMBOOK_RESULTS", str(cache / "results"))
    return cache


def execute(code: list[tuple[str, list[str]]], folder: str, _data: str) -> NotebookNode:
    """Run some tagged cells in this environment, whatever kernel they were saved with."""
    cells = [v4.new_code_cell(source, metadata={"tags": each}) for source, each in code]
    options = {"kernel_name": "python3", "timeout": 900, "coalesce_streams": True}
    return NotebookClient(v4.new_notebook(cells=cells), **options).execute(cwd=ROOT / folder)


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
    cached, done, problems = joblib.Memory(cache, verbose=0).cache(execute), {}, []
    cached.check_call_in_cache(
        [], "", ""
    )  # which sets the cache up, before the threads share it

    def attempt(path: Path) -> None:
        notebook, name = read(path), path.relative_to(ROOT)
        cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
        data = [
            *named_files(notebook, path),
            *([] if is_ours(notebook) else files_beside(path)),
        ]
        try:
            code = [(cell.source, sorted(tags(cell) & CONTROLS)) for cell in cells]
            ran = cached(code, name.parent.as_posix(), fingerprint(data))
        except Exception as error:
            problems.append(f"{name.as_posix()} failed:\n{COLOUR.sub('', str(error))}")
            return
        notebook.metadata |= ran.metadata
        for cell, result in zip(cells, ran.cells, strict=True):
            cell.outputs, cell.execution_count = result.outputs, result.execution_count
            for output in (each for each in cell.outputs if each.get("name") == "stderr"):
                output.text = PLACE.sub("", output.text)
        if said := complaints(notebook):
            problems.append("\n".join([f"{name.as_posix()} failed:", *said]))
        else:
            done[path] = notebook

    with ThreadPoolExecutor(joblib.cpu_count()) as pool:
        list(pool.map(attempt, sorted(paths, key=lambda path: TURNS.get(path.stem, 0))))
    return done, problems
