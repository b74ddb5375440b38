"""The rendered book and JupyterLab, in a real browser."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import unquote, urlparse
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.browser

ROOT = Path(__file__).parents[1]
HTML = ROOT / "_build/html/book"
PAGES = sorted(p.stem for p in (ROOT / "book").iterdir() if p.suffix in (".ipynb", ".md"))
WITHOUT_EXPLORER = {"api", "bibliography", "notation", "scorecard"}


def unavailable(reason):
    (pytest.fail if os.environ.get("ELMBOOK_REQUIRE_BROWSER") else pytest.skip)(reason)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        names = (
            "chromium",
            "chromium-browser",
            "google-chrome",
            playwright.chromium.executable_path,
        )
        path = next(filter(None, map(shutil.which, names)), None)
        if path is None:
            unavailable(
                "No Chromium. Run `apt-get install chromium` or `playwright install chromium`."
            )
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """A page that blocks, and records, every request that would leave the machine."""

    def guard(route):
        url = urlparse(route.request.url)
        if url.scheme == "file" or url.hostname == "127.0.0.1":
            return route.continue_()
        page.outside.append(route.request.url)
        return route.abort()

    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.outside = []
    page.route("**/*", guard)
    yield page
    page.close()


def local_path(url):
    return Path(url2pathname(urlparse(url).path))


def broken_links(page):
    for link in set(page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)")):
        url = urlparse(link)
        if url.scheme == "file":
            path = local_path(link)
            anchor = f'id="{unquote(url.fragment)}"' if url.fragment else ""
            if not path.is_file() or anchor not in path.read_text(encoding="utf-8"):
                yield link


@pytest.mark.parametrize("name", PAGES)
def test_rendered_page(page, name):
    path, failed = HTML / f"{name}.html", []
    if not path.exists():
        unavailable("The book is not rendered. Run `make book`.")
    page.on("requestfailed", lambda request: failed.append(request.url))
    page.goto(path.as_uri())
    assert path.stat().st_size < 2_000_000

    expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(
        0, timeout=20_000
    )
    expect(page.locator("mjx-merror, mjx-container [style*='color: red']")).to_have_count(0)
    prose = "".join(page.locator("article p, article td").all_inner_texts())
    assert not any(raw in prose for raw in ("$", ":::", "{prf:"))
    assert not list(broken_links(page))
    assert page.evaluate("[...document.images].every(img => img.naturalWidth > 0 && img.alt)")

    explorers = page.locator(".elm-explorer").all()
    assert bool(explorers) == (name not in WITHOUT_EXPLORER)
    for explorer in explorers:
        slider, pictures = explorer.get_by_role("slider"), []
        assert slider.get_attribute("aria-label")
        slider.press("Home")
        for _ in range(explorer.locator("img").count()):
            pictures.append(explorer.locator("img:visible").get_attribute("src"))
            assert (
                slider.get_attribute("aria-valuetext")
                == explorer.locator("output").inner_text()
            )
            slider.press("ArrowRight")
        assert len(set(pictures)) == len(pictures) > 1
    if name == "index":
        page.evaluate("scrollTo({top: 0, behavior: 'instant'})")
        expect(explorers[0].get_by_role("slider")).to_be_in_viewport()

    page.set_viewport_size({"width": 375, "height": 700})
    page.wait_for_function("document.documentElement.scrollWidth <= 375", timeout=3000)
    assert page.outside == []
    # From disk, the theme's early fetch of its fonts is refused, and its style sheet's succeeds.
    assert [url for url in failed if not local_path(url).is_file()] == []


@pytest.fixture
def lab(browser, tmp_path):
    """The address of a JupyterLab that has the opening page in a folder of its own."""
    shutil.copy(ROOT / "book/index.ipynb", tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, token = probe.getsockname()[1], secrets.token_hex()
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
        f"--IdentityProvider.token={token}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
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
        yield f"http://127.0.0.1:{port}/lab/tree/index.ipynb?token={token}"
        server.terminate()


def test_a_slider_redraws_its_figure_in_jupyterlab(lab, page):
    page.goto(lab)
    ready = (
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
    )
    page.wait_for_function(ready, timeout=90_000)
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    picture = page.locator(".elm-figure img")
    before = picture.get_attribute("src", timeout=90_000)
    page.locator(".noUi-handle").press("ArrowRight")
    expect(picture).not_to_have_attribute("src", before, timeout=30_000)
    assert picture.evaluate("img => img.decode().then(() => img.naturalWidth)") > 0
