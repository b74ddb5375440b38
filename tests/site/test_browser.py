"""The rendered book and JupyterLab, in a real browser."""

import json
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote, urlparse
from urllib.request import url2pathname

import nbformat
import pytest
import slides
from chapters import NOTEBOOKS, NUMBERS, is_ours, read
from pdf import print_book
from playwright.sync_api import expect
from pypdf import PdfReader

pytestmark = pytest.mark.usefixtures("built")

ROOT = Path(__file__).parents[2]
HTML = ROOT / "_build/html/book"
REFERENCE = [
    "api",
    "benchmarks",
    "bibliography",
    "contributing",
    "notation",
    "teaching",
    "terms",
]
PAGES = sorted([*REFERENCE, *(path.stem for path in NOTEBOOKS if is_ours(read(path)))])
WITHOUT_EXPLORER = {*REFERENCE, "scorecard"}


BOUNDS, CONTINUITY = (NUMBERS[ROOT / f"book/{name}.ipynb"] for name in ("bounds", "continuity"))


@pytest.fixture(scope="module")
def tab(browser):
    """One tab for all the tests, since each new one would compile MathJax again.

    It blocks, and records, every request that would leave the machine.
    """

    def guard(route):
        url = urlparse(route.request.url)
        if url.scheme == "file" or url.hostname == "127.0.0.1":
            return route.continue_()
        tab.outside.append(route.request.url)
        return route.abort()

    tab = browser.new_page()
    tab.route("**/*", guard)
    tab.on("requestfailed", lambda request: tab.failed.append(request.url))
    tab.on("pageerror", lambda error: tab.errors.append(error))
    yield tab
    tab.close()


@pytest.fixture
def page(tab):
    tab.outside, tab.failed, tab.errors = [], [], []
    tab.set_viewport_size({"width": 1280, "height": 800})
    tab.emulate_media(media="screen", color_scheme="light")
    return tab


def local_path(url):
    return Path(url2pathname(urlparse(url).path))


def links(page):
    found = page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)")
    return {link for link in found if link.startswith("file:")}


def visit(page, url):
    page.goto(url)
    page.wait_for_function("document.documentElement.dataset.typeset", timeout=60_000)


def address(name):
    return (HTML / f"{name}.html").as_uri()


# The marks that are drawn, and what is wrong with any label's size, contrast or place.
DRAWN = """box => [...box.querySelectorAll('.elm-panels [data-frames]:not([display=none])')]
    .map(mark => mark.innerHTML).join()"""
POOR_LABELS = """() => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => c / 255)
        .map(c => c < 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
        .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
    const paper = light(getComputedStyle(document.body).backgroundColor);
    return [...document.querySelectorAll('.elm-drawing text')].flatMap(text => {
        const box = text.getBoundingClientRect(), style = getComputedStyle(text);
        if (!box.width) return [];
        const sizes = [...text.children].map(each => parseFloat(getComputedStyle(each).fontSize));
        const points = sizes.length ? Math.max(...sizes) : parseFloat(style.fontSize);
        const size = points * text.ownerSVGElement.getScreenCTM().a, ink = light(style.fill);
        const contrast = Math.max(ink / paper, paper / ink);
        const fine = size >= 13 && contrast >= 4.5 && box.left >= 0 && box.right <= innerWidth;
        return fine ? [] : [[text.closest('.elm-plate').id, text.textContent, size, contrast]];
    }).slice(0, 5);
}"""


def check_explorer(page, explorer):
    slider, frames = explorer.get_by_role("slider"), []
    assert slider.get_attribute("aria-label")
    slider.press("Home")
    for _ in range(int(slider.get_attribute("max")) + 1):
        frames.append(explorer.evaluate(DRAWN))
        assert slider.get_attribute("aria-valuetext") == explorer.locator("output").inner_text()
        slider.press("ArrowRight")
    assert len(set(frames)) == len(frames) > 1
    for menu in explorer.locator("select").all():
        before = explorer.evaluate(DRAWN)
        menu.select_option(index=1)
        assert explorer.evaluate(DRAWN) != before
    # On a small phone, the slider stays in view while the reader looks at the last panel.
    page.set_viewport_size({"width": 375, "height": 553})
    explorer.locator("svg:visible").last.evaluate("svg => svg.scrollIntoView({block: 'end'})")
    expect(slider).to_be_in_viewport()


@pytest.mark.parametrize("name", PAGES)
def test_rendered_page(page, name):
    visit(page, address(name))
    assert (HTML / f"{name}.html").stat().st_size < 2_000_000

    expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(0)
    expect(page.locator("mjx-merror, mjx-container [style*='color: red']")).to_have_count(0)
    page.locator("article td code").evaluate_all("quoted => quoted.forEach(c => c.remove())")
    prose = "".join(page.locator("article p, article td").all_text_contents())
    assert not any(raw in prose for raw in ("$", ":::", "{prf:", "]("))
    for link in links(page):
        anchor = unquote(urlparse(link).fragment)
        assert f'id="{anchor}"'.encode() * bool(anchor) in local_path(link).read_bytes(), link
    assert page.evaluate("[...document.images].every(img => img.naturalWidth > 0 && img.alt)")
    if (source := HTML.parent / f"notebooks/{name}.ipynb").exists():
        # The notebook numbers the statements as the site does.
        titles = " ".join(
            page.locator("article .admonition-title .caption-number").all_inner_texts()
        )
        assert re.findall(r"\d+\.\d+", titles) == re.findall(
            r'"\*\*[A-Z]\w+ (\d+\.\d+)', source.read_text("utf-8")
        )

    assert not re.search(r"\de[-−+]?\d", page.evaluate(SHOWN_NUMBERS))
    page.set_viewport_size({"width": 390, "height": 844})
    for theme in ("dark", "light"):
        page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        assert page.evaluate(POOR_LABELS) == []
    page.set_viewport_size({"width": 1440, "height": 900})
    page.evaluate("scrollTo(0, 0)")
    explorers = page.locator(".elm-explorer").all()
    assert bool(explorers) == (name not in WITHOUT_EXPLORER)
    if name == "index":
        expect(explorers[0].get_by_role("slider")).to_be_in_viewport(ratio=1)
        expect(page.locator("article h1")).to_be_in_viewport(ratio=1)
    for explorer in explorers:
        check_explorer(page, explorer)

    page.set_viewport_size({"width": 360, "height": 700})
    closed = page.locator("details.elm-fold:not([open]) > summary")
    for count in reversed(range(closed.count())):
        closed.first.click()  # in its middle
        assert closed.count() == count
    page.wait_for_function("document.documentElement.scrollWidth <= 360", timeout=3000)
    assert page.evaluate(CUT_TABLES) == []
    for code in page.locator(".text_html .highlight pre").all():
        expect(code).to_have_css("white-space", "pre")  # wrapping would hide its indentation
    page.wait_for_function(f"!({CUT_FORMULAS}).length", timeout=3000)
    assert page.outside == page.errors == []
    # From disk, the theme's early fetch of its fonts is refused, and its style sheet's succeeds.
    assert [url for url in page.failed if not local_path(url).is_file()] == []


SHOWN_NUMBERS = """[...document.querySelectorAll(
    '.cell_output :is(text, td, th, figcaption, output)')]
    .map(each => each.textContent).join(' ')"""
CUT_TABLES = """[...document.querySelectorAll('article table.table')]
    .filter(table => table.scrollWidth > table.clientWidth + 1)
    .map(table => table.innerText.slice(0, 40))"""
CUT_FORMULAS = """[...document.querySelectorAll('article mjx-math')].filter(math => {
    const box = math.closest('div.math, p, li, td');
    return box && math.getBoundingClientRect().width > box.getBoundingClientRect().width + 1;
})"""


def test_every_link_brings_its_target_into_view(page):
    """Each page is opened at its last target, which typesetting moves most, then at the rest."""
    page.set_viewport_size({"width": 390, "height": 700})
    targets = {}
    for name in PAGES:
        text = local_path(address(name)).read_text(encoding="utf-8")
        for other, anchor in re.findall(r'href="([\w-]+)\.html#([^"]+)"', text):
            targets.setdefault(other, set()).add(anchor)
    assert sum(map(len, targets.values())) > 100
    for name, anchors in targets.items():
        text = (HTML / f"{name}.html").read_text(encoding="utf-8")
        for anchor in sorted(anchors, key=lambda anchor: -text.index(f'id="{anchor}"')):
            visit(page, f"{address(name)}#{anchor}")
            top = page.evaluate(
                "id => document.getElementById(id).getBoundingClientRect().top", anchor
            )
            assert 0 <= top < 650, f"{name}#{anchor}"


def test_punctuation_stays_with_its_formula(page):
    visit(page, address("sensitivity"))
    parted = """() => [...document.querySelectorAll('article span.math')].flatMap(formula => {
        const text = formula.nextSibling, mark = document.createRange();
        if (!/^[.,]/.test(text?.data ?? '')) return [];
        mark.setStart(text, 0);
        mark.setEnd(text, 1);
        return [mark.getBoundingClientRect().left < formula.getBoundingClientRect().right - 2];
    })"""
    for width in range(360, 460, 10):
        page.set_viewport_size({"width": width, "height": 700})
        marks = page.evaluate(parted)
        assert len(marks) > 20 and not any(marks), width


def test_the_phones_drawer_closes_on_a_choice(page):
    page.set_viewport_size({"width": 390, "height": 700})
    visit(page, address("bounds"))
    page.locator(
        "button.secondary-toggle:visible, label.secondary-toggle:visible"
    ).first.click()
    page.locator(".bd-sidebar-secondary").get_by_role("link", name="Two regimes").click()
    expect(page.locator(".bd-sidebar-secondary")).not_to_be_in_viewport()
    expect(page.locator("#two-regimes h2")).to_be_in_viewport()


@pytest.mark.parametrize(("drawer", "outside"), [("primary", 350), ("secondary", 10)])
def test_closing_a_drawer_moves_and_covers_nothing(page, drawer, outside):
    page.set_viewport_size({"width": 360, "height": 700})
    visit(page, address("bounds"))
    for distance in (2500, -100):
        page.mouse.wheel(0, distance)
        page.wait_for_timeout(300)
    place, button = page.evaluate("scrollY"), page.locator(f".{drawer}-toggle:visible").first
    box = button.bounding_box()
    for x, y in (box["x"] + 10, box["y"] + 10), (outside, 400):
        page.mouse.click(x, y)
        page.wait_for_timeout(500)
    expect(page.locator(f".bd-sidebar-{drawer}")).not_to_be_in_viewport()
    assert place > 2000 and page.evaluate("scrollY") == place
    expect(page.locator(".tooltip:visible, #pst-back-to-top:visible")).to_have_count(0)


def test_a_download_that_fails_says_so(page):
    visit(page, address("bounds"))
    page.evaluate("document.querySelector('a.btn-download-notebook').href = 'gone.ipynb'")
    with page.expect_event("dialog", lambda dialog: dialog.dismiss() or True) as waiting:
        page.locator("a.btn-download-notebook").click()
    assert "could not be fetched" in waiting.value.message
    assert not (HTML.parent / "genindex.html").exists()


@pytest.fixture(params=["disk", "server"])
def site(request):
    """The site's root: on disk, or under a sub-path of a local server."""
    if request.param == "disk":
        yield address("index").removesuffix("/book/index.html")
        return
    handler = partial(SimpleHTTPRequestHandler, directory=ROOT / "_build")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/html"
        server.shutdown()


def test_a_search_for_a_statement_lands_on_it(page, site):
    for query, anchor in (
        ("Proposition 5", "#thm-blow-up"),
        ("Prop. 5", "#thm-blow-up"),
        ("paper's Example 1", "#example-one"),
        ("Moore-Penrose", "#def-pinv"),
        (f"theorem {BOUNDS}.3", "#thm-blow-up"),
        (f"Exercise {CONTINUITY}.2", "div.exercise >> nth=1"),
    ):
        page.goto(f"{site}/search.html?q={query}")
        page.locator("ul.search li a").first.click()
        page.wait_for_function("document.documentElement.dataset.typeset")
        expect(page.locator(anchor)).to_be_in_viewport()
    if site.startswith("http"):  # from disk there are no snippets
        page.goto(f"{site}/search.html?q=pseudoinverse")
        expect(page.locator("ul.search p.context").nth(5)).to_be_visible()
        assert not re.search(r"\\|import |\w\(\w+=", page.locator("ul.search").inner_text())
        assert page.outside == []


def test_reload_and_back_keep_the_readers_place(page, site):
    visit(page, f"{site}/book/bounds.html#two-regimes")
    page.locator("article details").evaluate_all("all => all.map(fold => fold.open = true)")
    page.evaluate("scrollBy(0, 3000)")
    place = page.evaluate("scrollY")
    for leave_and_return in (
        page.reload,
        lambda: page.goto(f"{site}/book/api.html") and page.go_back(),
    ):
        leave_and_return()
        page.wait_for_function("document.documentElement.dataset.typeset")
        assert abs(page.evaluate("scrollY") - place) < 20
        expect(page.locator("article details:not([open])")).to_have_count(0)


def test_back_keeps_the_place_in_a_list_of_results(page, site):
    page.set_viewport_size({"width": 390, "height": 500})
    page.goto(f"{site}/search.html?q=leverage")
    result = page.locator("ul.search > li > a").nth(14)
    page.wait_for_function("document.querySelector('.search-summary')?.innerText")
    result.click()
    page.wait_for_url("**/book/**")
    page.go_back()
    expect(result).to_be_in_viewport(timeout=10_000)


def test_download_saves_a_notebook_whose_links_work(page, site):
    visit(page, f"{site}/book/cures.html")
    with page.expect_download() as waiting:
        page.locator("a.btn-download-notebook").click()
    text = waiting.value.path().read_text(encoding="utf-8")
    assert waiting.value.suggested_filename == "cures.ipynb" and json.loads(text)["cells"]
    links = re.findall(r"\]\((.*?)\)", text)
    assert all(link.startswith("http") for link in links) and '\\"..\\"' not in text
    assert len(links) > 5 or site.startswith("file")


def test_a_printed_chapter_is_light_and_whole(page):
    page.emulate_media(color_scheme="dark")
    visit(page, address("bounds"))
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    expect(page.locator("h1:visible")).to_contain_text(f"{BOUNDS}.")
    text = page.locator("article").inner_text()
    assert "Show the code" not in text and "The norm grows about a millionfold" in text


@pytest.mark.parametrize("how", ["mouse", "keyboard", "touch"])
def test_a_figure_fills_the_screen_with_its_controls(browser, how):
    size = {"width": 844, "height": 390} if how == "touch" else {"width": 1440, "height": 900}
    page = browser.new_page(viewport=size, has_touch=how == "touch")
    visit(page, address("misfit"))
    plate = page.locator("#fig-misfit-1")
    button = plate.get_by_role("button")
    use = {
        "mouse": button.click,
        "touch": button.tap,
        "keyboard": lambda: button.press("Enter"),
    }
    use[how]()
    expect(plate).to_have_css("position", "fixed")
    assert plate.bounding_box() == {"x": 0, "y": 0, **size}
    for part in plate.locator("svg:visible, input, select").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    before = plate.evaluate(DRAWN)
    page.keyboard.press("ArrowLeft")
    assert plate.evaluate(DRAWN) != before
    page.keyboard.press("Escape") if how == "keyboard" else use[how]()
    expect(plate).to_have_css("position", "relative")
    page.close()


OVERFLOWING = """[...document.querySelectorAll('.elm-slide')].filter(slide =>
    slide.offsetHeight > innerHeight + 1 || slide.scrollWidth > innerWidth + 1
).map(slide => slide.querySelector('h1, h2').textContent)"""


@pytest.mark.parametrize("number", [1, 2, 3])
def test_each_slide_fits_and_prints_on_one_page(page, number):
    assert f'href="lecture-{number}.html"' in (HTML / "teaching.html").read_text("utf-8")
    visit(page, address(f"lecture-{number}"))
    for width, height in (1024, 768), (1280, 720), (1920, 1080):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate(OVERFLOWING) == []
    page.keyboard.press("PageDown")
    slide = page.locator(".elm-slide").nth(1)  # each lecture opens with an explorer
    expect(slide).to_be_in_viewport(ratio=0.99)
    before = slide.evaluate(DRAWN)
    page.keyboard.press("ArrowRight")
    page.wait_for_function(
        f"([slide, old]) => ({DRAWN})(slide) != old", arg=[slide.element_handle(), before]
    )
    page.emulate_media(media="print")
    printed = PdfReader(BytesIO(page.pdf(prefer_css_page_size=True)))
    assert len(printed.pages) == page.locator(".elm-slide").count()
    visit(page, address(f"lecture-{number}-problems"))
    assert (
        page.locator("div.exercise").count() == page.get_by_text("Hint", exact=True).count() > 1
    )
    assert page.outside == page.errors == []


def test_a_stale_slide_fails_the_build(tmp_path, monkeypatch):
    (tmp_path / "plan.yml").write_text("one: {title: A, slides: [[5, B, misfit, '#gone']]}")
    monkeypatch.setattr(slides, "PLAN", tmp_path / "plan.yml")
    with pytest.raises(SystemExit, match="stale: '#gone' matches 0"):
        slides.write_lectures(HTML)


def test_the_site_is_small():
    files = (file for file in HTML.parent.rglob("*") if file.name != "elmbook.pdf")
    assert sum(file.stat().st_size for file in files) < 32e6


def test_the_pdf_holds_the_whole_book(browser, tmp_path):
    print_book(browser, tmp_path / "book.pdf")
    content = (tmp_path / "book.pdf").read_bytes()
    assert len(re.findall(rb"/Type /Page\b", content)) > 100
    assert b"/Subtype /Image" not in content and b"Bibliography" in content  # all are vectors
    assert "training points" in PdfReader(tmp_path / "book.pdf").pages[1].extract_text()


@contextmanager
def jupyterlab(tmp_path, *settings):
    """Yield the address of the notebook continuity.ipynb, in a JupyterLab on that folder."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, token = probe.getsockname()[1], secrets.token_hex()
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
        f"--IdentityProvider.token={token}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        *settings,
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTERLAB_WORKSPACES_DIR")
    environment = os.environ | {name: str(tmp_path / name) for name in folders}
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as server:
        for _ in range(300):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.2)
        try:
            yield f"http://127.0.0.1:{port}/lab/tree/continuity.ipynb?token={token}"
        finally:
            server.terminate()


@pytest.fixture
def lab(browser, tmp_path):
    shutil.copytree(ROOT / "book", tmp_path, dirs_exist_ok=True)
    with jupyterlab(tmp_path, f"--config={ROOT / 'tools/jupyter_server_config.py'}") as url:
        yield url


def open_notebook(page, url):
    page.goto(url)
    status = "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus"
    page.wait_for_function(f"{status} == 'idle'", timeout=90_000)


@pytest.mark.parametrize("widgets_loaded", [False, True])
def test_a_download_keeps_its_picture_in_a_plain_jupyter(page, tmp_path, widgets_loaded):
    notebook = read(HTML.parent / "notebooks/continuity.ipynb")
    first = next(i for i, cell in enumerate(notebook.cells) if "explore(" in cell.source)
    notebook.cells = notebook.cells[1 : first + 1]  # the package is installed already
    nbformat.write(notebook, tmp_path / "continuity.ipynb")
    # A page that was opened before ipywidgets was installed has no manager for its widgets.
    absent = ["jupyterlab-myst"] + ["@jupyter-widgets/jupyterlab-manager"] * (
        not widgets_loaded
    )
    settings = tmp_path / "JUPYTER_CONFIG_DIR/labconfig/page_config.json"
    settings.parent.mkdir(parents=True)
    settings.write_text(json.dumps({"disabledExtensions": dict.fromkeys(absent, True)}))
    picture, advice = (
        page.locator(".elm-figure img:visible"),
        page.get_by_text("reload this page"),
    )
    with jupyterlab(tmp_path) as url:
        open_notebook(page, url)
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        expect(advice).to_be_attached(timeout=90_000)
        expect(page.locator(".noUi-handle:visible")).to_have_count(int(widgets_loaded))
        expect(advice).to_be_visible(visible=not widgets_loaded)
        expect(picture).to_have_count(1)
        page.evaluate("jupyterapp.commands.execute('docmanager:save')")
        if not widgets_loaded:  # the reader reloads, and the page now has ipywidgets
            settings.write_text(json.dumps({"disabledExtensions": {"jupyterlab-myst": True}}))
            open_notebook(page, url)
            page.wait_for_timeout(3000)
            expect(advice).to_be_visible()
            expect(page.locator(".noUi-handle:visible")).to_have_count(0)
            page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
            expect(page.locator(".noUi-handle:visible")).to_have_count(1, timeout=60_000)
            page.evaluate("jupyterapp.commands.execute('docmanager:save')")
        page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
        open_notebook(page, url)
        page.wait_for_timeout(2000)
        expect(advice).to_be_visible()
        expect(picture).to_have_count(1)
        expect(page.get_by_text("Error displaying widget")).to_be_hidden()


def scroll_to_cell(page, words):
    cells = read(ROOT / "book/continuity.ipynb").cells
    place = next(i for i, cell in enumerate(cells) if words in cell.source)
    page.evaluate(f"jupyterapp.shell.currentWidget.content.scrollToItem({place})")


def test_a_chapter_in_jupyterlab(lab, page, tmp_path):
    open_notebook(page, lab)
    scroll_to_cell(page, "{prf:proof}")
    expect(page.get_by_text("Proof", exact=True).first).to_be_visible()
    scroll_to_cell(page, "explore(")
    expect(page.get_by_text("run this cell to get its slider")).to_be_visible()
    result = page.locator("summary", has_text="Show its result")
    scroll_to_cell(page, "answer(")
    expect(result).to_be_visible()
    expect(page.get_by_text("the entry is 9.9")).to_be_hidden()
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    expect(result).to_be_visible(timeout=90_000)
    expect(page.get_by_text("the entry is 9.9")).to_be_hidden()
    expect(page.locator("p", has_text="It jumps where")).to_be_hidden()
    expect(page.get_by_text("entries = {")).to_be_hidden()
    expect(result).to_have_css("display", "list-item")
    folded = page.get_by_text("the entry is 9.9")
    for _ in range(5):  # JupyterLab scrolls by itself after a run, so a click can miss
        result.click()
        page.wait_for_timeout(1000)
        if folded.is_visible():
            break
    expect(folded).to_be_visible()

    page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(2)")
    picture = page.locator(".elm-figure img:visible")
    before = picture.get_attribute("src", timeout=90_000)
    page.locator(".noUi-handle").hover()
    page.mouse.down()
    page.mouse.move(page.locator(".noUi-handle").bounding_box()["x"] + 150, 0, steps=5)
    expect(picture).not_to_have_attribute("src", before, timeout=30_000)  # in mid-drag
    page.mouse.up()
    assert picture.evaluate("img => img.decode().then(() => img.naturalWidth)") > 0

    page.evaluate("jupyterapp.shell.currentWidget.content.scrollToItem(17)")
    page.get_by_role("link", name="the bound for an unchanged rank").click()
    expect(page.get_by_role("heading", name="Two regimes")).to_be_in_viewport(timeout=30_000)

    page.get_by_role("tab", name="continuity.ipynb").click()
    scroll_to_cell(page, "Stewart-1969")
    page.get_by_role("link", name="Stewart").first.click()
    expect(page.get_by_role("heading", name="Stewart 1969")).to_be_in_viewport(timeout=30_000)
