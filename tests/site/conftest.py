"""What the slow tests share: the rendered book, and one browser."""

import os

import pytest
from chapters import ROOT
from pdf import NO_BROWSER, chromium
from playwright.sync_api import sync_playwright


def unavailable(reason):
    (pytest.fail if os.environ.get("ELMBOOK_REQUIRE_BROWSER") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def built():
    """The folder of the rendered book."""
    if not (ROOT / "_build/html/notebooks").exists():
        unavailable("The book is not rendered. Run `make book`.")
    return ROOT / "_build/html"


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        if not (path := chromium(playwright)):
            unavailable(NO_BROWSER)
        yield playwright.chromium.launch(executable_path=path)
