"""A Sphinx extension that tells the notebooks they are being rendered."""

import os
from tempfile import TemporaryDirectory
from typing import Any


def setup(app: Any) -> dict[str, bool]:
    os.environ["ELMBOOK_STATIC"] = "1"
    if "ELMBOOK_RESULTS" not in os.environ:
        results = TemporaryDirectory()
        os.environ["ELMBOOK_RESULTS"] = results.name
        app.connect("build-finished", lambda *_: results.cleanup())
    return {"parallel_read_safe": True}
