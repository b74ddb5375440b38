"""How the chapters show and check their results. Nothing here knows of the model."""

from .figures import show
from .numbers import digits, mean_and_error, spread, typeset
from .outputs import Shown, answer, source
from .prose import check, finding, rounds_to
from .style import BLUE, GOLD, GREEN, GREY, PURPLE, RED, band, panels, strips, use_style
from .tables import matrices, table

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
    "matrices",
    "mean_and_error",
    "panels",
    "rounds_to",
    "show",
    "source",
    "spread",
    "strips",
    "table",
    "typeset",
    "use_style",
]
