"""The finishing touches to a figure: its legends, titles, ticks and smallest text."""

from math import ceil, log10

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import LogFormatter, LogLocator

from .numbers import typeset

DRESSED = "elm-panels"  # the gid of a figure whose panels can be set apart
LEGEND_WIDTH = 46  # in characters, above a panel of half the page's width
LEAST_SIZE = 10  # in points, which come to 13 pixels or more on a phone


def dress(figure: Figure) -> Figure:
    """Set each title at the left, and each legend above its panel, where no curve can reach.

    A figure that is more than a grid of panels is left as its author made it.
    """
    if figure.get_gid() == DRESSED or not _is_grid(figure):
        return figure
    figure.set_gid(DRESSED)
    rows = max(map(_lift_legend, figure.axes))
    for ax in figure.axes:
        title = typeset(ax.get_title())
        if title:  # axes.titlelocation would hide it from the traces
            ax.set_title(title, x=0, ha="left", pad=8 + 14 * rows)
        for text in ax.texts:
            text.set(
                text=typeset(text.get_text()), size=max(float(text.get_fontsize()), LEAST_SIZE)
            )
        ax.minorticks_off()  # they take longer to draw than all else
        _label_log_ticks(ax.xaxis)
        _label_log_ticks(ax.yaxis)
    figure.set_figheight(
        figure.get_figheight() + 0.2 * rows * (1 + (len(panels_of(figure)) > 2))
    )
    return figure


def panels_of(figure: Figure) -> list[Axes]:
    """Return the axes that are not colour bars."""
    return [ax for ax in figure.axes if ax.get_label() != "<colorbar>"]


def _is_grid(figure: Figure) -> bool:
    places = [ax.get_subplotspec() for ax in panels_of(figure)]
    spanning = figure.texts or figure.legends or figure.subfigs or figure.artists
    constrained = isinstance(figure.get_layout_engine(), ConstrainedLayoutEngine)
    apart = all(places) and len(set(places)) == len(places)
    return constrained and not spanning and apart and len(places) in (1, 2, 4)


def _lift_legend(ax: Axes) -> int:
    """Move a legend above its panel, and return how many lines it takes."""
    legend = ax.get_legend()
    if not legend or not legend.texts:
        return 0
    labels = [typeset(text.get_text()) for text in legend.texts]
    for columns in range(len(labels), 0, -1):
        rows = ceil(len(labels) / columns)
        widths = [max(map(len, labels[i : i + rows])) + 5 for i in range(0, len(labels), rows)]
        if sum(widths) <= LEGEND_WIDTH:
            break
    title = legend.get_title().get_text()
    ax.legend(
        [handle for handle in legend.legend_handles if handle],
        labels,
        title=title or None,
        alignment="left",
        loc="lower left",
        bbox_to_anchor=(0, 1.03),
        ncols=len(widths),
        borderpad=0,
        borderaxespad=0,
        columnspacing=1,
        labelspacing=0.2,
        handlelength=1.4,
        handletextpad=0.4,
    )
    return rows + bool(title)


def _label_log_ticks(axis: Axis) -> None:
    """Write plain text, which is quicker than mathematics and as large as the other labels."""
    if not isinstance(axis.get_major_formatter(), LogFormatter) or axis.get_scale() != "log":
        return
    low, high = sorted(map(log10, axis.get_view_interval()))
    if isinstance(axis.get_major_locator(), LogLocator) and high - low < 2:
        axis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if high - low > 0.8 else (1, 1.5, 2, 3, 5, 7))
        )
    plain = low >= -3.5 and high <= 3.5
    axis.set_major_formatter(lambda x, _: f"{x:g}" if plain else typeset(f"{x:.0e}"))
