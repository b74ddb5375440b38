"""The parts of the reference pages that are written from the docstrings and the chapters.

They are stored as plain Markdown, so that Jupyter shows them as well as the site does.
"""

import inspect
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from chapters import BOOK, NUMBERS, PAGES, ROOT, STATEMENT, prose, title
from markup import web_links
from nbformat import NotebookNode

BLOCK = re.compile(r"(<!-- Written by `make refresh`: (.*?) -->\n).*?(<!-- End -->)", re.S)


def filled(page: str) -> str:
    def block(match: re.Match) -> str:
        parts = statements() if match[2] == "statements" else map(entry, match[2].split())
        return f"{match[1]}\n" + "\n".join(parts) + f"\n{match[3]}"

    return BLOCK.sub(block, page)


class Statement(NamedTuple):
    name: str  # such as "Theorem 4.3"
    title: str
    label: str
    section: str


def statements_of(page: Path, notebook: NotebookNode | None = None) -> Iterator[Statement]:
    text, counts = prose(notebook or page), Counter[str]()
    for match in STATEMENT.finditer(text) if page in NUMBERS else ():
        _, kind, name, label, _ = match.groups()
        counts[kind] += 1
        section = ["", *re.findall(r"^## (.*)", text[: match.start()], re.M)][-1]
        number = f"{kind.title()} {NUMBERS[page]}.{counts[kind]}"
        yield Statement(number, name.strip(), label, section.replace(" ", "-"))


def statements() -> Iterator[str]:
    for page in (page for page in PAGES if page.parent == BOOK):
        items = [
            f'- [{each.name}]({page.name}#{each.section} "{each.label}"): {each.title}\n'
            for each in statements_of(page)
            if not each.name.startswith("Exercise")
        ]
        yield from [f"**{title(page)}**\n", "".join(items)] if items else []


def search_entries(pages: dict[Path, NotebookNode]) -> Iterator[tuple[str, str, str, str]]:
    """Yield a name to search for, a title, a page and an anchor, for each statement and term."""
    for page in PAGES:
        name = page.relative_to(ROOT).with_suffix("").as_posix()
        for each in statements_of(page, pages[page]):
            yield each.name, f"{each.name}: {each.title or title(page)}", name, each.label
    index, link = (
        web_links(prose(BOOK / "terms.md"), BOOK / "terms.md"),
        r"\[(.*?)\]\(([\w-]+)\.html#(.*?)\)",
    )
    for places, words, name, anchor in re.findall(rf"^\| (.*?) \| {link} \|$", index, re.M):
        for place in places.split(", "):
            yield place, f"The paper's {place}: {words}", f"book/{name}", anchor
    for terms, name, anchor in re.findall(rf"^- {link}$", index, re.M):
        for term in terms.split(", "):
            yield term, terms.replace("`", ""), f"book/{name}", anchor


def entry(name: str) -> str:
    thing, path = resolve_name(f"elmbook.{name}"), name.split(".")
    member = len(path) > 1 and path[-2][0].isupper()
    text = f"{'####' if member else '###'} {'.'.join(path[-2:]) if member else path[-1]}\n\n"
    if callable(thing) and not name.endswith(("Warning", "Report", "LeastSquares", "FileFit")):
        text += f"```python\n{path[-1]}({_arguments(thing)})\n```\n\n"
    text += _markdown(inspect.getdoc(thing) or "") + "\n"
    if name == "Report":
        properties = ((k, v) for k, v in vars(thing).items() if isinstance(v, property))
        text += "".join(
            f"- `{key}`: {_markdown(value.__doc__ or '')}\n" for key, value in properties
        )
    return text


def _arguments(function: Any) -> str:
    kept = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    text = str(inspect.Signature([p.replace(annotation=p.empty) for p in kept]))[1:-1].replace(
        "'", '"'
    )
    return text if len(text) < 60 else "\n    " + text.replace(", ", ",\n    ") + ",\n"


def _markdown(docstring: str) -> str:
    text = re.sub(r":\w+:`", "`", docstring).replace("``", "`")
    text = re.sub(r"^(\w+)\n-{3,}\n", r"**\1**\n\n", text, flags=re.M)
    text = re.sub(r"^(\S.*?) : (.*)\n    ", r"- `\1` (\2): ", text, flags=re.M)
    return text.replace("\n    ", "\n  ")
