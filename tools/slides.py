"""Slides and problem sheets, cut from the rendered pages so that nothing is written twice."""

from copy import copy
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

import yaml
from bs4 import BeautifulSoup
from chapters import BOOK

PLAN = BOOK / "lectures.yml"
KEYS = "Page Down turns the page. ← and → move a slider. F fills the screen."


def write_lectures(pages: Path) -> None:
    """Write each lecture's two files among the rendered ``pages``."""
    for name, lecture in yaml.safe_load(PLAN.read_text(encoding="utf-8")).items():
        title = escape(lecture["title"])
        series = f"Full Rank, Yet Useless · {escape(name.replace('-', ' '))}"
        slides = [
            f'<section class="elm-slide"><p class="elm-kicker">{series}</p><h1>{title}</h1>'
            f'<p class="elm-keys">{KEYS}</p></section>'
        ]
        clock = 0
        for minutes, heading, page, selector in lecture["slides"]:
            slides.append(
                f'<section class="elm-slide" data-clock="{clock}–{clock + minutes} min">'
                f"<h2>{escape(heading)}</h2><div>{_cut(pages, page, selector)}</div></section>"
            )
            clock += minutes
        _write(pages / f"{name}.html", title, "elm-deck", slides)
        sheet = [f'<p class="elm-kicker">{series} · problems</p><h1>{title}</h1>']
        for page, label in lecture["problems"]:
            sheet += [_cut(pages, page, f"#{label}"), _cut(pages, page, f"#{label} + details")]
        _write(pages / f"{name}-problems.html", title, "elm-sheet", sheet)


@cache
def _parsed(path: Path) -> Any:
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def _cut(pages: Path, page: str, selector: str) -> str:
    path = pages / f"{page}.html"
    found = _parsed(path).select(f"article {selector}") if path.exists() else []
    if len(found) != 1:
        raise SystemExit(
            f"book/lectures.yml is stale: {selector!r} matches {len(found)} parts of the page "
            f"{page!r}, and must match one. Mend that entry, or delete it."
        )
    part = copy(found[0])
    for link in part.select(
        "a[href^='#']"
    ):  # but not the dots of a drawing, which have one too
        link["href"] = f"{page}.html{link['href']}"
    if part.name == "details":  # a problem's hint
        part["open"] = ""
    return str(part)


def _write(path: Path, title: str, kind: str, parts: list[str]) -> None:
    head = copy(_parsed(path.with_name("index.html")).head)  # it loads the mathematics
    for extra in head.select(
        "title, link[rel=next], link[rel=search], script:-soup-contains(pagename)"
    ):
        extra.decompose()
    for script in head.select(
        "script[src]:not([src*=mathjax], [src*='/book.js'], [src*='/figures.js'])"
    ):
        script.decompose()
    main = f'<main class="bd-article {kind}"><article>{"".join(parts)}</article></main>'
    script = '<script src="../_static/slides.js"></script>' if kind == "elm-deck" else ""
    path.write_text(
        f'<!DOCTYPE html><html lang="en"><head><title>{title}</title>{head.decode_contents()}'
        f"</head><body>{main}{script}</body></html>",
        encoding="utf-8",
    )
