import pytest
from playwright.sync_api import expect, sync_playwright

from tests.app.web.page.phone import Phone
from tools import chromium
from tools.server import Server

PATIENCE_MS = 60_000  # other tests share the cores
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    """For a module alone: while Playwright runs, its thread can have no other event loop."""
    with sync_playwright() as playwright:
        if not chromium.find(playwright):
            (pytest.fail if chromium.required() else pytest.skip)(chromium.MISSING)
        yield chromium.launch(playwright)


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    with Server(
        tmp_path_factory.mktemp("data"), "--delay", "0.02", NUMBA_THREADING_LAYER="workqueue"
    ) as running:
        yield running


@pytest.fixture
def phone(browser, server):
    """Makes devices. None may raise an error, break the page's policy, or ask another server for anything."""
    contexts, faults = [], []

    def new(url=server.url, **options):
        small = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
        contexts.append(context := browser.new_context(**small | options))
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on(
            "console", lambda line: "Content Security Policy" in line.text and faults.append(line.text)
        )
        context.on("request", lambda asked: asked.url.startswith(server.url) or faults.append(asked.url))
        return Phone(context.new_page(), url)

    yield new
    for context in contexts:
        context.close()
    assert faults == []
