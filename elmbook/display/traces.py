"""What a figure shows, in a few numbers that nbval can compare with a tolerance."""

import os
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

KIND = "application/vnd.elmbook.traces+json"


def recorded(figures: Callable[[], dict[str, Figure]]) -> dict[str, list[str]]:
    """Return the traces of some figures as output data, if nbval or `make refresh` asks."""
    if not os.environ.get("ELMBOOK_TRACES"):
        return {}
    return {
        KIND: [f"{name}{line}" for name, each in figures().items() for line in traces(each)]
    }


def traces(figure: Any) -> Iterator[str]:
    """Yield a line for each panel and each mark in it: words, a bar, and numbers.

    Places are in thousandths of the panel, so one tolerance suits every scale. A mark that
    shows rounding error should have ``gid="rounding"``, which widens it.
    """
    for number, ax in enumerate(figure.axes, start=1):
        words = [
            ax.get_title(),
            ax.get_xlabel(),
            ax.get_ylabel(),
            ax.get_xscale(),
            ax.get_yscale(),
        ]
        yield f"panel {number}: {'; '.join(words + [text.get_text() for text in ax.texts])} |"
        ax.autoscale_view()
        for name, mark, points in _marks(ax):
            with np.errstate(all="ignore"):
                places = ax.transAxes.inverted().transform(points)
            places = np.nan_to_num(places, nan=-1).clip(-0.1, 1.1)
            label = str(mark.get_label() or "").partition("_")[0]  # Matplotlib's own start so
            name = " ".join(filter(None, [name, label, mark.get_gid()]))
            yield f"panel {number}, {name} | {_summary(places)}"
        coloured = [*ax.collections, *ax.images]
        for mesh in (each for each in coloured if each.get_array() is not None):
            shades = np.ma.filled(mesh.norm(mesh.get_array().ravel()), 0).clip(0, 1)
            yield f"panel {number}, shades | {_summary(shades[:, None])}"


def _marks(ax: Any) -> Iterator[tuple[str, Artist, np.ndarray]]:
    """Yield the lines, areas and bars, with their points on the page."""

    def outline(mark: Artist, paths: list) -> np.ndarray:
        points = np.vstack([np.empty((0, 2)), *(path.vertices for path in paths)])
        return mark.get_transform().transform(points)

    for line in ax.lines:
        yield f"line {to_hex(line.get_color())}", line, outline(line, [line.get_path()])
    for area in ax.collections:
        dots = area.get_offset_transform().transform(area.get_offsets())
        yield "area", area, dots if len(dots) > 1 else outline(area, area.get_paths())
    if ax.patches:
        yield "bars", ax.patches[0], np.vstack([outline(p, [p.get_path()]) for p in ax.patches])


def _summary(points: np.ndarray) -> str:
    """Return the means of up to six runs of the points, in order, and then their spread."""
    if not len(points):
        return ""
    runs = [run.mean(axis=0) for run in np.array_split(points, min(len(points), 6))]
    return " ".join(str(round(1000 * x)) for x in np.ravel([*runs, points.std(axis=0)]))
