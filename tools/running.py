"""Running the notebooks through jupyter-cache, which skips those whose code it has seen."""

import hashlib
import logging
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from chapters import ROOT, complaints, read
from jupyter_cache.cache.main import JupyterCacheBase
from jupyter_cache.executors import load_executor
from nbformat import NotebookNode

# The place of a warning in the code names a file of the machine that ran it.
PLACE = re.compile(r"^\S.*?:\d+: (?=\w*Warning: )", re.M)
COLOUR = re.compile(r"\x1b\[[\d;]*m")
# The longest goes first. Those that read other chapters' experiments go last, and find them stored.
TURNS = {"rbm": -1, "cures": 1, "guarantee": 1, "scorecard": 2}


class Cache(JupyterCacheBase):
    def truncate_caches(self) -> None:
        """Keep everything. The inherited rule can delete what another worker has just stored."""


def fingerprint() -> str:
    """Hash what the notebooks depend on, besides their own code: the package and the pins."""
    files = [path for path in ROOT.glob("elmbook/**/*.*") if path.suffix != ".pyc"]
    contents = (path.read_bytes() for path in sorted([*files, ROOT / "requirements.txt"]))
    return hashlib.sha256(b"".join(contents)).hexdigest()


def run(paths: Sequence[Path], folder: Path) -> tuple[dict[Path, NotebookNode], list[str]]:
    """Return the notebooks that ran cleanly, and what went wrong in the rest."""
    import matplotlib.font_manager  # noqa: F401 (its first scan of the fonts writes to stderr)

    stamp = folder / fingerprint()
    if not stamp.exists():
        shutil.rmtree(folder, ignore_errors=True)
        stamp.mkdir(parents=True)
    os.environ["ELMBOOK_RESULTS"] = str(folder / "results")
    # The kernels get no one's start-up files, and keep their chatter to themselves.
    profile = folder / "ipython/profile_default"
    profile.mkdir(parents=True, exist_ok=True)
    (profile / "ipython_kernel_config.py").write_text("c.IPKernelApp.log_level = 'ERROR'\n")
    os.environ["IPYTHONDIR"] = str(profile.parent)
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # each core has a notebook of its own

    cache = Cache(folder / "notebooks")
    for record in cache.list_project_records():
        cache.remove_nb_from_project(record.pk)
    for path in sorted(paths, key=lambda path: TURNS.get(path.stem, 0)):
        cache.add_nb_to_project(str(path))
    if cache.list_unexecuted():
        logger = logging.getLogger("notebooks")
        logger.setLevel(logging.INFO)
        load_executor("local-parallel", cache, logger).run_and_cache(timeout=900)

    done, problems = {}, []
    for path in paths:
        try:
            _, notebook = cache.merge_match_into_notebook(read(path), ["language_info"], [])
            said = complaints(notebook)
        except KeyError:
            trace = cache.get_project_record(str(path)).traceback or "It could not be started."
            said = [COLOUR.sub("", trace).rpartition("CellExecutionError: ")[2]]
        if said:
            problems.append("\n".join([f"{path.relative_to(ROOT).as_posix()} failed:", *said]))
        else:
            done[path] = _tidy_streams(notebook)
    return done, problems


def _tidy_streams(notebook: NotebookNode) -> NotebookNode:
    """Join what was printed in pieces, and take the machine's paths out of the warnings."""
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        outputs, cell.outputs = cell.outputs, []
        for output in outputs:
            if output.get("name") == "stderr":
                output.text = PLACE.sub("", output.text)
            if (
                "name" in output
                and cell.outputs
                and cell.outputs[-1].get("name") == output.name
            ):
                cell.outputs[-1].text += output.text
            else:
                cell.outputs.append(output)
    return notebook
