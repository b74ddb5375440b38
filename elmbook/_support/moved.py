"""The modules that readers' copies of the chapters, and their pickles, still name."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_EXPERIMENTS = [f"experiments.{name}" for name in ("ranges", "widths", "outliers", "letters")]
# Each old module, and those that now hold its names.
MOVED = {
    "elmbook.alarm": ["_support.checks", "findings.alarms"],
    "elmbook.claims": [*_EXPERIMENTS, "experiments.claims", "experiments.scorecard"],
    "elmbook.experiments.houses": _EXPERIMENTS[:2],
    "elmbook.formatting": ["display"],
    "elmbook.notebook": ["display"],
    "elmbook.plots": [*_EXPERIMENTS, "display.style"],
    "elmbook.readout": ["_support.formats"],
    "elmbook.repeats": ["_rows.repeats"],
}


class _Finder:
    """Makes an old module when it is first imported, so that none costs anything until then."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for home in (import_module(f"elmbook.{name}") for name in MOVED[module.__name__]):
            vars(module).update({k: v for k, v in vars(home).items() if k[0] != "_"})


def install() -> None:
    sys.meta_path.append(_Finder())
