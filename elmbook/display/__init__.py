"""How the chapters show and check their results. Nothing here knows of the model."""

from .figures import show
from .outputs import Shown, answer, source
from .prose import check, finding, rounds_to
from .style import BLUE, GOLD, GREEN, GREY, PURPLE, RED, band, panels, strips, use_style
from .tables import digits, spread, table

__all__ = [
    "BLUE",
    "GOLD",
    "GREEN",
    "GREY",
    "PURPLE",
    "RED",
    "Shown",
    "answer",
    "band",
    "check",
    "digits",
    "finding",
    "panels",
    "rounds_to",
    "show",
    "source",
    "spread",
    "strips",
    "table",
    "use_style",
]
