import re
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from elmbook.display import (
    BLUE,
    answer,
    check,
    digits,
    finding,
    matrices,
    panels,
    rounds_to,
    show,
    table,
    typeset,
    use_style,
)
from elmbook.display.traces import traces
from elmbook.widgets import explore

HOSTILE = '"><script>alert(1)</script>'


def line(slope, colour="red"):
    figure, ax = panels(1, height=1)
    ax.plot([0, 1], [0, slope], color=colour)
    ax.set(xlim=(0, 1), ylim=(0, 3))
    return figure


def test_live_controls_redraw_and_share_nothing():
    first, second = (
        explore(line, "slope", [1, 2], caption="c", alt="a", colour=["red", "blue"])
        for _ in "ab"
    )
    slider, menus, view = first.children
    seen = {view.value}
    slider.index = 1
    seen.add(view.value)
    menus.children[0].label = "blue"
    assert len(seen | {view.value}) == 3
    assert second.children[0].index == 0
    assert second.children[2].value in seen


def test_the_build_refuses_moving_axes_and_nbval_broken_options(monkeypatch):
    def drifting(slope):
        figure = line(slope)
        figure.axes[0].set_ylim(0, slope)
        return figure

    monkeypatch.setenv("ELMBOOK_STATIC", "1")
    with pytest.raises(ValueError, match="axes move at slope = 2"):
        explore(drifting, "slope", [1, 2], caption="c", alt="a")
    monkeypatch.delenv("ELMBOOK_STATIC")
    monkeypatch.setenv("ELMBOOK_TRACES", "1")
    with pytest.raises(ValueError, match="nocolour"):
        explore(line, "slope", [1, 2], caption="c", alt="a", colour=["red", "nocolour"])


def test_text_stays_text(monkeypatch):
    monkeypatch.setenv("ELMBOOK_STATIC", "1")
    for shown in (
        explore(
            lambda *_, **__: line(1),
            HOSTILE,
            [HOSTILE],
            caption=HOSTILE,
            alt=HOSTILE,
            on_web=[HOSTILE],
            **{HOSTILE: [HOSTILE]},
        ),
        answer(HOSTILE),
        show(line(1), HOSTILE, HOSTILE),
        table(pd.DataFrame({HOSTILE: [HOSTILE]}, index=[HOSTILE])),
    ):
        assert "<script>" not in shown.html
        assert "&lt;script&gt;" in shown.html


def drawings(html, kind="elm-panels"):
    return BeautifulSoup(html, "html.parser").select(f".{kind} > svg")


@pytest.mark.parametrize("rows", [1, 2])
def test_each_panel_is_a_drawing_in_the_pages_colours(rows, monkeypatch):
    monkeypatch.setenv("ELMBOOK_STATIC", "1")
    figure, axes = panels(2, rows)
    for number, ax in enumerate(axes):
        ax.plot([0, 1], color=BLUE)
        ax.set_title(f"panel {number} at 2.0e5")
    found = drawings(show(figure, "c", "a").html)
    assert (
        len(found) == 2 * rows and len({svg["viewbox"].split(None, 2)[2] for svg in found}) == 1
    )
    for number, svg in enumerate(found):
        assert re.findall("panel.*?⁵", svg.text) == [f"panel {number} at 2.0\xa0×\xa010⁵"]
        assert "stroke:var(--elm-blue)" in str(svg) and "#000" not in str(svg)


def test_phones_get_a_lone_panel_narrower_and_a_figure_can_be_shown_twice(monkeypatch):
    monkeypatch.setenv("ELMBOOK_STATIC", "1")
    figure = line(1)
    figure.axes[0].legend(["a line"])
    for _ in range(2):
        html = show(figure, "c", "a").html
        (wide,), (narrow,) = drawings(html), drawings(html, "elm-narrow")
        assert float(narrow["viewbox"].split()[2]) < 0.6 * float(wide["viewbox"].split()[2])
    assert figure.get_size_inches().tolist() == [7.2, 1.2]
    assert figure.axes[0].get_legend().get_window_extent().y0 >= figure.axes[0].bbox.y1


@pytest.mark.parametrize("static", ["", "1"])
def test_a_readers_own_kind_of_figure_loses_nothing(static, monkeypatch):
    def draw(x):
        figure, axes = plt.subplots(1, 3)
        figure.suptitle(f"Over all {x}")
        figure.colorbar(axes[0].imshow([[0, 1]]), label="a bar")
        axes[1].twinx().set_ylabel("a twin")
        return figure

    monkeypatch.setenv("ELMBOOK_STATIC", static)
    shown, explorer = show(draw(1), "c", "a"), explore(draw, "x", [1, 2], caption="c", alt="a")
    for html in shown.html, explorer.html if static else explorer.children[2].value:
        wanted = ("Over all 1", "a bar", "a twin", "<image") if static else ("<img",)
        assert all(words in html for words in wanted)
    assert plt.get_fignums() == []


def test_numbers_and_matrices_are_typeset():
    assert typeset("1e−8, 2.5e+04, 1e5x and v1e3") == "10⁻⁸, 2.5\xa0×\xa010⁴, 1e5x and v1e3"
    shown = matrices({"<A>": [[1, 1e-9]]})
    assert "&lt;A&gt;" in shown.html and "10⁻⁹" in shown.html and "1.0e−9" in shown.text


def test_a_table_of_rounding_errors_shows_its_numbers_but_not_to_nbval():
    shown = table({"error": {"QR": 3.14e-12}}, rounding=True)
    assert "3.1\xa0×\xa010⁻¹²" in shown.html and shown.text.split() == ["error", "QR", "~"]


def test_digits():
    numbers = [0.002849, 41.4, 9.96, 1.595e-12, 12345.0, -0.5, 0.0]
    assert list(map(digits, numbers)) == [
        "0.0028",
        "41",
        "10",
        "1.6e−12",
        "1.2e4",
        "−0.50",
        "0",
    ]


@pytest.mark.parametrize(
    ("x", "right", "wrong"),
    [(0.00284, "0.0028", "0.0029"), (0.926, "93%", "92%"), (16, "2e1", "1e1")],
)
def test_rounds_to(x, right, wrong):
    assert rounds_to(x, right)
    assert not rounds_to(x, wrong)


def test_a_live_explorer_shows_an_error_in_place_of_the_old_picture():
    slider, _, view = explore(lambda x: line(1 / x), "x", [1, 0], caption="c", alt="a").children
    slider.index = 1
    assert "ZeroDivisionError" in view.value and "<img" not in view.value
    assert slider.description == "x: 0" and not slider.readout


def test_a_menu_of_pairs_passes_the_pairs():
    def draw(slope, widths):
        given.append(widths)
        return line(slope)

    given = []
    menus = explore(draw, "x", [1], caption="c", alt="a", widths=[(10, 20), (30, 40)]).children[
        1
    ]
    menus.children[0].index = 1
    assert given == [(10, 20), (30, 40)]


def test_a_pyplot_figure_is_shown_once():
    explore(lambda _: plt.subplots()[0], "x", [1, 2], caption="c", alt="a").children[
        0
    ].index = 1
    assert plt.get_fignums() == []


def test_the_style_undoes_a_dark_one():
    with plt.style.context("dark_background"):
        use_style()
        assert (plt.rcParams["text.color"], plt.rcParams["axes.facecolor"]) == (
            "black",
            "white",
        )


def test_a_check_notes_and_carries_on(capsys):
    check(True, "fine")
    assert finding(lambda: 1 < 2, "true words") == "true words"
    assert finding(lambda: {}[300], "words about 300") == ""
    assert capsys.readouterr().err.splitlines() == [
        'Note: this run differs from the text, which says "words about 300"'
    ]


@pytest.mark.parametrize("kind", ["plot", "scatter", "bar", "fill_between", "pcolormesh"])
def test_a_trace_tells_a_mark_from_its_mirror_image(kind):
    def trace(values):
        figure, ax = panels(1)
        getattr(ax, kind)(*([[values]] if kind == "pcolormesh" else [range(9), values]))
        return list(traces(figure))

    assert trace(np.arange(9.0)) == trace(np.arange(9.0) + 1e-9) != trace(np.arange(9.0)[::-1])


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (pd.Series([3, 1, 2]).sort_values(), ["1", "2", "3"]),
        ([1990.5, 1991.5], ["1990.5", "1991.5"]),
        (np.arange(2001.0, 2004), ["2001", "2002", "2003"]),
        ([1.0001, 1.0002, 0.5], ["1.0001", "1.0002", "0.5"]),
    ],
)
def test_each_stop_draws_what_its_label_says(values, labels):
    drawn = []
    box = explore(lambda x: drawn.append(x) or line(1), "x", values, caption="c", alt="a")
    slider = box.children[0]
    for label in labels:
        slider.label = label
        assert drawn[-1] == float(label)


def test_without_ipywidgets_there_is_a_still(monkeypatch):
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    html = explore(line, "slope", [1, 2], caption="c", alt="a").html
    assert "<img" in html and "pip install ipywidgets" in html
