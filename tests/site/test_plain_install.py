"""A reader with a fresh environment, who installs only the wheel."""

import os
import re
import shutil
import subprocess
import sys

import edition
import pytest
from chapters import BOOK, ROOT, is_visible, read

RUN_NOTEBOOK = """import nbclient, nbformat, sys
nbformat.write(nbclient.execute(nbformat.read(sys.argv[1], 4)), sys.argv[1])"""


class Environment:
    """A virtual environment, held to our pins but for Colab's old ipywidgets."""

    def __init__(self, folder):
        self.python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        pins = re.findall(r"^[\w-]+==\S+", (ROOT / "requirements.txt").read_text(), re.M)
        pins = [re.sub("ipywidgets==.*", "ipywidgets==7.7.1", pin) for pin in pins]
        (folder / "pins.txt").write_text("\n".join(pins))
        self.variables = os.environ | {
            "PIP_CONSTRAINT": str(folder / "pins.txt"),
            "PIP_COMPILE": "false",
            "PATH": f"{self.python.parent}{os.pathsep}{os.environ['PATH']}",
            "ELMBOOK_RESULTS": str(folder / "results"),  # its own, not the build's
        }

    def run(self, *arguments, cwd=None):
        command = [self.python, "-X", "utf8", *arguments]
        options = {
            "cwd": cwd,
            "env": self.variables,
            "capture_output": True,
            "encoding": "utf-8",
        }
        return subprocess.run(command, **options)

    def install(self, *packages):
        run = self.run("-m", "pip", "install", "-q", *packages)
        assert run.returncode == 0, run.stderr


@pytest.fixture(scope="module")
def plain(built, tmp_path_factory):
    plain = Environment(tmp_path_factory.mktemp("plain"))
    plain.install(built / edition.WHEEL)
    assert plain.run("-c", "import ipywidgets").returncode
    return plain


@pytest.mark.parametrize("name", ["your-data", "uncertainty", "monitoring"])
def test_the_visible_cells_print_what_the_page_shows(plain, name, tmp_path):
    cells = [c for c in read(BOOK / f"{name}.ipynb").cells if is_visible(c)]
    (tmp_path / "script.py").write_text("\n".join(c.source for c in cells), encoding="utf-8")
    run = plain.run("script.py", cwd=tmp_path)
    assert (run.returncode, run.stderr) == (0, "")
    outputs = (output for cell in cells for output in cell.outputs)
    texts = [
        output.get("text") or output.data["text/plain"] + "\n"
        for output in outputs
        if not output.get("data", {}).get("text/plain", "").startswith("The package's code")
    ]
    assert texts and run.stdout == "".join(texts)


def test_the_readmes_example_runs(plain, tmp_path):
    example = (
        (ROOT / "README.md").read_text(encoding="utf-8").split("```python\n")[1].split("```")[0]
    )
    run = plain.run("-c", example, cwd=tmp_path)
    assert run.returncode == 0 and "MSE / variance" in run.stdout


def test_a_download_runs_beside_the_wheel_with_only_a_kernel(built, tmp_path):
    kernel = Environment(tmp_path / "venv")
    kernel.install("ipykernel", "nbclient")
    for name in ("notebooks/continuity.ipynb", edition.WHEEL):
        shutil.copy(built / name, tmp_path)
    run = kernel.run("-c", RUN_NOTEBOOK, "continuity.ipynb", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    done = (tmp_path / "continuity.ipynb").read_text(encoding="utf-8")
    assert "widget-view" in done and "elm-still" in done
    assert "differs from the text" not in done
