"""Each downloaded chapter runs in an empty folder, with only what its first cell installs."""

import re
import sys
from importlib.metadata import PackageNotFoundError, packages_distributions, requires

import nbclient
import pytest
from chapters import NOTEBOOKS, complaints, is_ours, read
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

OURS = [path for path in NOTEBOOKS if is_ours(read(path))]
HIDE = """
from importlib.machinery import PathFinder as _finder
_find = _finder.find_spec
_finder.find_spec = lambda name, *rest: None if name in {absent} else _find(name, *rest)
"""


def with_dependencies(name, found):
    if (name := canonicalize_name(name)) not in found:
        found.add(name)
        try:
            needs = list(map(Requirement, requires(name) or []))
        except PackageNotFoundError:
            needs = []
        for need in needs:
            if not need.marker or need.marker.evaluate({"extra": ""}):
                with_dependencies(need.name, found)
    return found


@pytest.fixture(scope="module")
def modules():
    return packages_distributions()


@pytest.mark.parametrize("path", OURS, ids=lambda path: path.stem)
def test_a_download_has_all_that_it_needs(path, built, modules, tmp_path):
    notebook = read(built / "notebooks" / path.name)
    named = notebook.cells[0].source.partition('"{wheel}"')[2]
    installed = set()
    for name in ["elmbook", "ipykernel", *re.findall(r"[a-z][\w-]+", named)]:
        with_dependencies(name, installed)
    absent = {
        module
        for module, sources in modules.items()
        if not installed & set(map(canonicalize_name, sources))
    } - {*sys.stdlib_module_names, "__pycache__"}
    absent.discard("pyarrow")  # pandas is content without it, but the shared results are not
    assert "sphinx" in absent
    notebook.cells[0].source = HIDE.format(absent=absent)
    nbclient.execute(notebook, cwd=tmp_path, timeout=900)
    assert not complaints(notebook)
