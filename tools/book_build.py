"""A Sphinx extension that runs the notebooks, adapts them to the web, and adds the downloads."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from copy import deepcopy
from itertools import count
from pathlib import Path
from typing import Any

import downloads
import edition
import nbformat
from chapters import BOOK, NOTEBOOKS, NUMBERS, PAGES, ROOT, WIDGET, is_ours, read, tags, tidy
from docutils import nodes
from docutils.nodes import make_id
from markup import for_the_web, with_pictures
from nbformat import NotebookNode
from page_files import files_of, link_targets, linked_files
from reference import filled, search_entries, statements_of
from running import run
from slides import write_lectures

from elmbook.display import typeset

DOWNLOADS = re.compile(r"<!-- The site's downloads -->")
pages: dict[Path, NotebookNode] = {}
files: dict[Path, list[Path]] = {}  # that are published because of each page


def configure(app: Any, config: Any) -> None:
    # Nothing of an earlier build, which may be another edition, is left to be published.
    for folder in (app.outdir, Path(app.outdir).with_name("jupyter_execute")):
        shutil.rmtree(folder, ignore_errors=True)
    Path(app.outdir).with_name(edition.PDF).unlink(missing_ok=True)
    if not edition.has_solutions() and not edition.is_stripped():
        raise SystemExit(edition.WRONG_ROUTE)
    Path(app.outdir).mkdir(parents=True)
    if edition.has_solutions() and (repository := edition.repository()):
        address = f"https://github.com/{repository}"
        config.html_theme_options |= {"repository_url": address, "use_repository_button": True}


def prepare_pages(app: Any) -> None:
    os.environ["ELMBOOK_STATIC"] = "1"
    ran, problems = run(NOTEBOOKS, "pages")
    if problems:
        raise SystemExit("\n\n".join(problems))
    for path in PAGES:
        pages[path] = ran.get(path) or read(path)
        tidy(pages[path], path)
        files[path] = files_of(pages[path], path)
        widgets = pages[path].metadata.pop("widgets", {})
        states = widgets.get(WIDGET.replace("view", "state"), {}).get("state")
        for cell in pages[path].cells:
            if cell.cell_type == "markdown":
                cell.source = with_pictures(cell, path.parent)
                cell.pop("attachments", None)
            elif cell.cell_type == "code":
                cell.outputs = [
                    each for output in cell.outputs for each in still(output, states)
                ]


def still(output: NotebookNode, states: dict) -> list[NotebookNode]:
    """Show a widget, which needs a kernel, as its description and whatever it has drawn."""

    def drawn(model: str) -> list:
        state = states[model.removeprefix("IPY_MODEL_")]["state"]
        inner = [each for child in state.get("children", []) for each in drawn(child)]
        return [*map(nbformat.from_dict, state.get("outputs", [])), *inner]

    if not (view := output.get("data", {}).pop(WIDGET, None)):
        return [output]
    words = output.data.get("text/plain", "")
    output.data["text/plain"] = f"{words}\n(Run the notebook to get this control.)"
    return [output, *drawn(view["model_id"])]


def figure_names(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the anchor and the number of each of a page's figures in turn."""
    chapter = f"{NUMBERS[path]}." if path in NUMBERS else ""
    for number in count(1):
        yield make_id(f"fig-{path.stem}-{number}"), f"{chapter}{number}"


def typeset_output(output: NotebookNode, names: Iterator[tuple[str, str]], ours: bool) -> None:
    """Give a figure its number, its anchor and a button that enlarges it. Set printed numbers."""
    if ours and output.output_type == "stream":
        output.text = typeset(output.text)
    html = output.get("data", {}).get("text/html", "")
    if 'class="elm-drawing"' not in html:
        return
    anchor, number = next(names)
    label = f'<figcaption><a class="elm-number" href="#{anchor}">Figure {number}</a> '
    button = (
        f'<button popovertarget="{anchor}" aria-label="Enlarge or close the figure"></button>'
    )
    body = html.replace("<figcaption>", label)
    output.data = {
        "text/html": f'<div class="elm-plate" id="{anchor}" popover>{button}{body}</div>'
    }


def rendered(path: Path) -> str:
    notebook = deepcopy(pages[path])
    cells: list[NotebookNode] = []
    plates = figure_names(path)
    for cell in notebook.cells:
        cell.metadata.pop("jupyter", None)
        if cell.cell_type == "markdown":
            cell.source = DOWNLOADS.sub(
                list_of_downloads(), for_the_web(filled(cell.source), path)
            )
        for output in cell.get("outputs", []):
            typeset_output(output, plates, is_ours(notebook))
        if downloads.belongs_in_fold(cell, cells):
            cell.source = cell.source.removeprefix("# The solution's code\n")
            cells[-1].source = cells[-1].source.rstrip().removesuffix("</details>")
            cells += [cell, nbformat.v4.new_markdown_cell("</details>")]
        elif cell.source and "signpost" not in tags(cell):
            cells.append(cell)
    notebook.cells = cells
    return json.dumps(notebook)


def list_of_downloads() -> str:
    offered = {edition.PDF: "the whole book as a PDF"} if os.environ.get("BOOK_PDF") else {}
    offered |= {edition.WHEEL: "the package's wheel"}
    offered |= {edition.ARCHIVE: "an archive of the source"} if edition.has_solutions() else {}
    links = " and ".join(f"[{words}](../{name})" for name, words in offered.items())
    return f"This site carries {links}."


def replace_source(app: Any, name: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(name)).resolve()
    if path.suffix != ".rst":
        source[0] = rendered(path)


def keep_punctuation(_app: Any, page: Any) -> None:
    """Tie each formula to the punctuation after it, which a browser would let start a line."""
    for formula in list(page.findall(nodes.math)):
        text = formula.next_node(descend=False, siblings=True)
        if isinstance(text, nodes.Text) and (marks := re.match(r"[.,;:?)]+", text)):
            tied = nodes.inline("", "", classes=["elm-tied"])
            formula.parent.replace(formula, tied)
            tied += [formula, nodes.Text(marks[0])]
            siblings = tied.parent
            siblings[siblings.index(tied) + 1] = nodes.Text(text[marks.end() :])


def add_buttons(app: Any, name: str, _template: str, context: dict, _page: Any) -> None:
    """Offer the notebook that runs anywhere, in place of the theme's link to the source."""
    # The unused Thebe extension declares its constants twice, which is an error in every page.
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename}{script.attributes}".lower()
    ]
    path = Path(app.env.doc2path(name)).resolve()
    if path not in NOTEBOOKS:
        return
    file, buttons = f"notebooks/{downloads.notebook_name(path)}", []
    if edition.has_solutions() and (repository := edition.repository()):
        colab = f"https://colab.research.google.com/github/{repository}/blob"
        binder = f"https://mybinder.org/v2/gh/{repository}/HEAD?urlpath=lab/tree"
        links = {"Colab": f"{colab}/{edition.NOTEBOOK_BRANCH}/{file}"}
        links |= {"Binder": f"{binder}/{name}.ipynb"} if path.suffix == ".ipynb" else {}
        items = [{"type": "link", "text": text, "url": url} for text, url in links.items()]
        launch = {"tooltip": "Run this chapter", "icon": "fas fa-rocket", "buttons": items}
        buttons.append({"type": "group", "label": "launch-buttons", **launch})
    download = {"tooltip": "Download this chapter as a notebook", "icon": "fas fa-download"}
    url = context["pathto"](file, 1)
    buttons.append({"type": "link", "label": "download-notebook", "url": url, **download})
    context["header_buttons"][:0] = buttons


def add_linked_files(site: Path) -> None:
    """Copy the files that the pages link to, and name the links that lead nowhere."""
    for path, notebook in pages.items():
        for file in linked_files(notebook, path):
            (site / file.relative_to(ROOT)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, site / file.relative_to(ROOT))
        for link, target in link_targets(notebook, path).items():
            if target not in PAGES and not (site / os.path.relpath(target, ROOT)).exists():
                print(
                    f"Warning: {path.relative_to(ROOT)} links to {link}, which is not on the site."
                )


def prune_mathjax(folder: Path) -> None:
    """Keep one of MathJax's many bundles, with its fonts, its extensions and English speech."""
    for file in [
        *folder.glob("*.js"),
        *folder.glob("output/*.js"),
        *folder.glob("output/svg/**/*.js"),
        *folder.glob("sre/mathmaps/*.json"),
    ]:
        if file.stem not in ("tex-chtml", "base", "en", "nemeth"):
            file.unlink()


def add_files(app: Any, error: Exception | None) -> None:
    if error:
        return
    site = Path(app.outdir)
    names = {
        each.label: each.name for path in PAGES for each in statements_of(path, pages[path])
    }
    downloads.write_notebooks(site, pages, names)
    downloads.write_wheel(site)
    if BOOK / "teaching.md" in PAGES:
        write_lectures(site / "book")
    add_linked_files(site)
    prune_mathjax(site / "_static/mathjax")
    if edition.has_solutions():
        downloads.write_archive(site, files)
    entries = json.dumps(list(search_entries(pages)))
    (site / "_static/statements.js").write_text(
        f"const STATEMENTS = {entries};", encoding="utf-8"
    )


def setup(app: Any) -> dict[str, bool]:
    app.connect("config-inited", configure)
    app.connect("builder-inited", prepare_pages)
    app.connect("source-read", replace_source)
    app.connect("doctree-read", keep_punctuation)
    app.connect("html-page-context", add_buttons, priority=900)
    app.connect("build-finished", add_files)
    app.add_js_file("statements.js")
    return {"parallel_read_safe": False}
