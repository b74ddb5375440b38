"""The chapters' Markdown is written for JupyterLab. This adapts it for other places."""

import re
from collections.abc import Mapping
from posixpath import join, normpath

from chapters import STATEMENT
from docutils.nodes import make_id

# A link names a heading as Jupyter does. Its title may name a statement within that section.
LINK = re.compile(r"\]\(([\w./-]*?)(\.ipynb|\.md)?(?:#([^\s)]+))?(?: \"([\w-]+)\")?\)")
FOLD = re.compile(r"^:::\{dropdown\} ([^\n]*)\n(.*?)\n:::$", re.M | re.S)
BOX = re.compile(
    r"^:::\{(?:prf:)?(\w+)\} ?([^\n]*)\n((?::\w+: [^\n]*\n)*)(.*?)\n:::$", re.M | re.S
)
REFERENCE = re.compile(r"\{prf:ref\}`([\w-]+)`")


def web_links(text: str, page: str = "", site: str | None = None) -> str:
    """Point links at the rendered pages: relatively, or from the ``site``'s root."""

    def link(match: re.Match) -> str:
        name, suffix, heading, statement = match.groups()
        if name and not suffix:  # a picture or another file
            return match[0]
        if site is not None:
            name = f"{site}/{normpath(join(page, '..', name)) if name else page}"
        target = statement or (heading and make_id(heading))
        return f"]({name and name + '.html'}{f'#{target}' if target else ''})"

    return LINK.sub(link, text)


def folds(text: str) -> str:
    return FOLD.sub(
        r'<details class="elm-fold"><summary>\1</summary>\n\n\2\n\n</details>', text
    )


def for_the_web(text: str) -> str:
    return folds(web_links(STATEMENT.sub(r"\1", text)))


def plain(text: str, names: Mapping[str, str]) -> str:
    """Write MyST's boxes and references as plain Markdown, given each statement's name."""

    def box(match: re.Match) -> str:
        kind, title, options, body = match.groups()
        number = re.search(r":enumerator: (.*)", options)
        name = f"{kind.title()} {number[1]}" if number else kind.title()
        heading = title if kind == "admonition" else f"{name} ({title})" if title else name
        return f"**{heading}.**\n\n{body.strip()}"

    return REFERENCE.sub(lambda match: names.get(match[1], match[1]), BOX.sub(box, folds(text)))
