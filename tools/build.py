"""Build the edition that SOLUTIONS names. A build that stops leaves no site behind."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

BUILD = Path(__file__).resolve().parents[1] / "_build"
RENDER = ["-c", "from jupyter_book.cli.main import main; main()", "build", "."]


def render(source: Path, **variables: str) -> None:
    command = [sys.executable, *RENDER, "--all", "-W", "-n", "--keep-going"]
    if subprocess.run(command, cwd=source, env=os.environ | variables).returncode:
        raise SystemExit("The build stopped, for the reason above. There is no site.")


def build() -> None:
    # These read every page, which may fail, so they wait until the old site has gone.
    from class_edition import make_copy
    from edition import has_solutions

    if has_solutions():
        render(BUILD.parent)
        return
    copy = BUILD / "class"
    shutil.rmtree(copy, ignore_errors=True)
    receipt = make_copy(copy)
    render(copy, PYTHONPATH=str(copy), ELMBOOK_CACHE=str(BUILD / "cache"))
    (copy / "_build/html").rename(BUILD / "html")
    print(receipt)


def remove_site() -> None:
    if (BUILD / "html").exists():
        shutil.rmtree(BUILD / "html")
    (BUILD / "elmbook.pdf").unlink(missing_ok=True)


if __name__ == "__main__":
    remove_site()
    try:
        build()
    except BaseException:
        remove_site()
        raise
    print(f"Open {(BUILD / 'html/index.html').as_uri()}")
