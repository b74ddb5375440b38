"""Which edition is being built, and where it will live. The project itself holds no address."""

import os
import re
import subprocess
from contextlib import suppress
from importlib.metadata import version

from chapters import ROOT

WHEEL = f"elmbook-{version('elmbook')}-py3-none-any.whl"
ARCHIVE, PDF = "elmbook-source.zip", "elmbook.pdf"
STRIPPED = (
    ".without-solutions"  # marks the copy of the source that a class's edition is built from
)
NOTEBOOK_BRANCH = "notebooks"  # Colab opens a notebook only from a branch
WRONG_ROUTE = (
    "Only `make book SOLUTIONS=no`, or tools/build.py, builds the edition for a class."
)


def has_solutions() -> bool:
    choice = os.environ.get("SOLUTIONS") or "yes"
    if choice not in ("yes", "no"):
        raise SystemExit(f"SOLUTIONS must be yes or no; got {choice!r}.")
    return choice == "yes"


def is_stripped() -> bool:
    return (ROOT / STRIPPED).exists()


def repository() -> str | None:
    """Return "owner/name", from GITHUB_REPOSITORY or else from a remote on GitHub."""
    if name := os.environ.get("GITHUB_REPOSITORY"):
        return name
    with suppress(OSError):
        command = ["git", "remote", "get-url", "origin"]
        remote = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
        if found := re.search(r"github\.com[:/]([\w.-]+/[\w.-]+?)(\.git)?/?$", remote.strip()):
            return found[1]
    return None


def site_address() -> str | None:
    if address := os.environ.get("BOOK_URL"):
        return address.rstrip("/")
    if not (name := repository()):
        return None
    owner, project = name.split("/")
    host = f"{owner}.github.io".lower()
    return f"https://{host}" if project.lower() == host else f"https://{host}/{project}"
