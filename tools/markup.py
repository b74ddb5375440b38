"""The pages' Markdown is written for JupyterLab. This adapts it for other places."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from mimetypes import guess_type
from os.path import normpath, relpath
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from chapters import PAGES, ROOT
from docutils.nodes import make_id
from markdown_it.renderer import RendererHTML
from myst_parser.config.main import MdParserConfig
from myst_parser.parsers.mdit import create_md_parser
from nbformat import NotebookNode

PARSER = create_md_parser(MdParserConfig(enable_extensions={"colon_fence"}), RendererHTML)
# A link names a heading as Jupyter does. Its title may name a statement within that section.
LINK = re.compile(r"""\]\((?:<([^<>\n]*)>|([^\s()]*))( +"[^"\n]*")?\)""")
PICTURE = re.compile(
    r"""(!\[[^\]]*\]\(<?|<img\b[^>]*?src=["']|\{(?:image|figure)\} +)"""
    r"""([^"')>\n]+?)(?= *(?:["')>\n]|$))"""
)
OPTION = re.compile(r"^:([\w-]+):(.*)\n", re.M)


class Box(NamedTuple):
    """A directive, such as ``:::{kind} title``. Its body begins with any options."""

    kind: str
    title: str
    body: str
    fence: str
    first: int  # its lines, as a slice
    last: int

    @property
    def closed(self) -> bool:
        return len(self.body.splitlines()) < self.last - self.first - 1

    @property
    def literal(self) -> bool:
        return "code" in self.kind


def lines_of(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text)


def outer_boxes(text: str, offset: int = 0) -> Iterator[Box]:
    """Yield the fenced blocks that lie in no other. Plain code has the kind "code"."""
    for token in PARSER.parse(text):
        if token.type.endswith("fence") and token.map:
            named = re.match(r"\s*\{([^}]*)\}(.*)", token.info)
            unnamed = "div" if token.type == "colon_fence" else "code"
            kind, title = named.groups() if named else (unnamed, token.info)
            first, last = (offset + line for line in token.map)
            yield Box(
                kind.strip().lower(), title.strip(), token.content, token.markup, first, last
            )


def boxes(text: str, offset: int = 0) -> Iterator[Box]:
    """Yield the fenced blocks at every depth."""
    for box in outer_boxes(text, offset):
        yield box
        yield from [] if box.literal else boxes(box.body, box.first + 1)


def destinations(text: str) -> Iterator[str]:
    """Yield where each link leads, in Markdown or HTML, but not in code."""
    for part in (text, *(box.body for box in boxes(text) if not box.literal)):
        for token in (
            each for block in PARSER.parse(part) for each in block.children or [block]
        ):
            if token.type == "link_open":
                yield str(token.attrs["href"])
            elif token.type.startswith("html"):
                yield from re.findall(r"""<a\b[^>]*\bhref=["']([^"']*)""", token.content)


def rewrite(text: str, change: Callable[[Box], str | None]) -> str:
    """Put ``change(box)`` in place of each directive, at any depth. None leaves it as it is."""
    lines = lines_of(text)
    for box in reversed([box for box in outer_boxes(text) if box.kind != "code"]):
        body = box.body if box.literal else rewrite(box.body, change)
        new = change(box._replace(body=body))
        if new is None and body == box.body:
            continue
        margin, _, opening = lines[box.first].partition(box.fence)  # of a list or a quotation
        new = f"{box.fence}{opening}\n{body}{box.fence}" if new is None else new
        lines[box.first : box.last] = [
            margin + new.replace("\n", "\n" + re.sub("[^>]", " ", margin))
        ]
    return "\n".join(lines)


def with_pictures(cell: NotebookNode, folder: Path) -> str:
    """Return a cell's text, with its pasted and its local pictures written into it."""

    def inline(match: re.Match) -> str:
        name = unquote(match[2].strip())
        if pasted := cell.get("attachments", {}).get(name.removeprefix("attachment:")):
            kind, data = next(iter(pasted.items()))
        elif ":" not in name and (folder / name).is_file():
            kind, data = guess_type(name)[0], b64encode((folder / name).read_bytes()).decode()
        else:
            return match[0]  # the build names a picture that is missing
        return f"{match[1]}data:{kind};base64,{''.join(data.split())}"

    return PICTURE.sub(inline, cell.source)


def web_links(text: str, page: Path, site: str | None = None) -> str:
    """Point links at the rendered pages and their files: relatively, or from the ``site``."""
    real = {unquote(each) for each in destinations(text)}

    def link(match: re.Match) -> str:
        destination = unquote(match[1] or match[2] or "")
        if destination not in real or re.match(r"\w+:|/", destination):
            return match[0]
        name, _, heading = destination.partition("#")
        title = match[3] or ""
        target = Path(normpath(page.parent / name)) if name else page
        if target in PAGES:
            statement = re.fullmatch(r' +"(\w+-[\w-]+)"', title)
            heading, title = (statement[1], "") if statement else (make_id(heading), title)
            target = target.with_suffix(".html")
        if site is None:
            address = quote(Path(relpath(target, page.parent)).as_posix()) if name else ""
        else:
            address = f"{site}/{quote(Path(relpath(target, ROOT)).as_posix())}"
        return f"]({address}{f'#{heading}' if heading else ''}{title})"

    return LINK.sub(link, text)


def fold(box: Box) -> str | None:
    if box.kind not in ("dropdown", "solution"):
        return None
    title, body = box.title if box.kind == "dropdown" else "Solution", OPTION.sub("", box.body)
    return f'<details class="elm-fold"><summary>{title}</summary>\n\n{body}\n</details>\n'


def for_the_web(text: str, page: Path) -> str:
    """Sphinx numbers the statements itself, and has a directive for a solution."""
    text = re.sub(r"^:enumerat(or|ed): .*\n", "", web_links(text, page), flags=re.M)
    return rewrite(text, lambda box: fold(box) if box.kind == "dropdown" else None)


def plain(text: str, names: Mapping[str, str]) -> str:
    """Write MyST's boxes and references as plain Markdown, given each statement's name."""

    def unboxed(box: Box) -> str:
        options, body = dict(OPTION.findall(box.body)), OPTION.sub("", box.body).strip()
        if box.kind in ("image", "figure"):
            return f"![{options.get('alt', '').strip()}]({box.title})\n\n{body}"
        if box.kind == "math" or "code" in box.kind:
            return f"$$\n{body}\n$$" if box.kind == "math" else f"```{box.title}\n{body}\n```"
        name = box.kind.removeprefix("prf:").title() + options.get("enumerator", "")
        name = f"{name} ({box.title})" if box.title else name
        return fold(box) or f"**{box.title if box.kind == 'admonition' else name}.**\n\n{body}"

    text = rewrite(text, unboxed)
    return re.sub(r"\{prf:ref\}`([\w-]+)`", lambda match: names.get(match[1], match[1]), text)
