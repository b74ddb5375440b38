"""A Sphinx extension that prepares the notebooks' environment for a build."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory
from typing import Any

# Sphinx runs one notebook at a time, mostly on one core. The other core runs the costly
# experiment meanwhile, and the pages that read its results come last.
COSTLY = "from elmbook.experiments import pretraining; pretraining()"
READERS = ("book/rbm", "book/scorecard")


def setup(app: Any) -> dict[str, bool]:
    os.environ["ELMBOOK_STATIC"] = "1"
    os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) // 2, 1)))
    if "ELMBOOK_RESULTS" not in os.environ:
        results = TemporaryDirectory()
        os.environ["ELMBOOK_RESULTS"] = results.name
        app.connect("build-finished", lambda *_: results.cleanup())
    background = subprocess.Popen([sys.executable, "-c", COSTLY])

    def readers_last(_app: Any, _env: Any, pages: list[str]) -> None:
        pages.sort(key=READERS.__contains__)

    def wait(_app: Any, page: str, _source: list[str]) -> None:
        if page in READERS:
            background.wait()

    app.connect("env-before-read-docs", readers_last)
    app.connect("source-read", wait)
    app.connect("build-finished", lambda *_: background.kill(), priority=0)
    return {"parallel_read_safe": False}
