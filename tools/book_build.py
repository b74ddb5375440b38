"""A Sphinx extension that runs the notebooks, adapts them to the web, and adds the downloads."""

import json
import os
import re
import shutil
from pathlib import Path
from typing import Any

import downloads
import edition
import nbformat
from chapters import NOTEBOOKS, PAGES, ROOT, tags, tidy
from docutils import nodes
from markup import for_the_web
from nbformat import NotebookNode
from reference import filled, search_entries, statements_of
from running import run

DOWNLOADS = re.compile(r"<!-- The site's downloads -->")
done: dict[Path, NotebookNode] = {}


def configure(app: Any, config: Any) -> None:
    edition.has_solutions()  # a misspelt choice stops the build before it starts
    if repository := edition.repository():
        address = f"https://github.com/{repository}"
        config.html_theme_options |= {"repository_url": address, "use_repository_button": True}
    # Nothing of an earlier build, which may be another edition, is left to be published.
    for folder in (app.outdir, Path(app.outdir).with_name("jupyter_execute")):
        shutil.rmtree(folder, ignore_errors=True)
    Path(app.outdir).mkdir(parents=True)
    Path(app.outdir).with_name(edition.PDF).unlink(missing_ok=True)


def run_notebooks(app: Any) -> None:
    os.environ["ELMBOOK_STATIC"] = "1"
    notebooks, problems = run(NOTEBOOKS, ROOT / "_build/cache")
    if problems:
        raise SystemExit("\n\n".join(problems))
    for path, notebook in notebooks.items():
        tidy(notebook, path)
    done.update(notebooks)


def rendered(notebook: NotebookNode) -> str:
    cells: list[NotebookNode] = []
    for cell in notebook.cells:
        cell.metadata.pop("jupyter", None)
        if cell.cell_type == "markdown":
            cell.source = DOWNLOADS.sub(list_of_downloads(), for_the_web(cell.source))
        if "solution" in tags(cell) and cells[-1].source.endswith("</details>"):
            cell.source = cell.source.removeprefix("# The solution's code\n")
            cells[-1].source = cells[-1].source.removesuffix("</details>")
            cells += [cell, nbformat.v4.new_markdown_cell("</details>")]
        elif cell.source and "signpost" not in tags(cell):
            cells.append(cell)
    notebook.cells = cells
    return str(nbformat.writes(notebook))


def list_of_downloads() -> str:
    files = {edition.WHEEL: "the package's wheel", edition.ARCHIVE: "an archive of the source"}
    if os.environ.get("BOOK_PDF"):
        files = {edition.PDF: "the whole book as a PDF"} | files
    *first, last = (f"[{words}](../{name})" for name, words in files.items())
    return f"This site carries {', '.join(first)} and {last}."


def replace_source(app: Any, name: str, source: list[str]) -> None:
    path = Path(app.env.doc2path(name)).resolve()
    if path in done:
        source[0] = rendered(edition.for_edition(done[path]))
    elif path.suffix == ".md":
        source[0] = for_the_web(edition.text_for_edition(filled(source[0])))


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
    path = ROOT / f"{name}.ipynb"
    if path not in done:
        return
    file, buttons = f"notebooks/{downloads.notebook_name(path)}", []
    if repository := edition.repository():
        colab = f"https://colab.research.google.com/github/{repository}/blob"
        links = {"Colab": f"{colab}/{edition.PAGES_BRANCH}/{file}"}
        if edition.has_solutions():  # Binder opens the repository itself, which has them
            binder = f"https://mybinder.org/v2/gh/{repository}/HEAD"
            links["Binder"] = f"{binder}?urlpath=lab/tree/{name}.ipynb"
        items = [{"type": "link", "text": text, "url": url} for text, url in links.items()]
        launch = {"tooltip": "Run this chapter", "icon": "fas fa-rocket", "buttons": items}
        buttons.append({"type": "group", "label": "launch-buttons", **launch})
    download = {"tooltip": "Download this chapter as a notebook", "icon": "fas fa-download"}
    url = context["pathto"](file, 1)
    buttons.append({"type": "link", "label": "download-notebook", "url": url, **download})
    context["header_buttons"][:0] = buttons


def add_files(app: Any, error: Exception | None) -> None:
    if error:
        return
    site = Path(app.outdir)
    names = {each.label: each.name for page in PAGES for each in statements_of(page)}
    downloads.write_notebooks(site, done, names)
    downloads.write_wheel(site)
    downloads.write_archive(site)
    entries = json.dumps(list(search_entries()))
    (site / "_static/statements.js").write_text(
        f"const STATEMENTS = {entries};", encoding="utf-8"
    )


def setup(app: Any) -> dict[str, bool]:
    app.connect("config-inited", configure)
    app.connect("builder-inited", run_notebooks)
    app.connect("source-read", replace_source)
    app.connect("doctree-read", keep_punctuation)
    app.connect("html-page-context", add_buttons, priority=900)
    app.connect("build-finished", add_files)
    app.add_js_file("statements.js")
    return {"parallel_read_safe": False}
