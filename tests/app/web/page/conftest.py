import re

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.app.web.page.phone import PATIENCE_MS, SMALL, Phone, watch_for_faults
from tools import chromium
from tools.server import Server

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def driver():
    """For a module alone: while Playwright runs, its thread can have no other event loop."""
    with sync_playwright() as playwright:
        if not chromium.find(playwright):
            (pytest.fail if chromium.required() else pytest.skip)(chromium.MISSING)
        yield playwright


@pytest.fixture(scope="module")
def browser(driver):
    return chromium.launch(driver)


@pytest.fixture(scope="module")
def server(request, browser, tmp_path_factory):
    """A module may have `AGENTS`, the text of a file with an agent in each function, and a `PRELUDE`."""
    folder = tmp_path_factory.mktemp("data")
    (folder / "mine.py").write_text(code := getattr(request.module, "AGENTS", ""))
    agents = [f"{folder}/mine.py:{name}" for name in re.findall(r"^def (\w+)", code, re.MULTILINE)]
    prelude = getattr(request.module, "PRELUDE", "")
    with Server(
        folder, *agents, "--delay", "0.02", prelude=prelude, NUMBA_THREADING_LAYER="workqueue"
    ) as running:
        running.folder = folder
        yield running


@pytest.fixture
def device(browser):
    """Makes phones. None may raise an error, break the page's policy, or ask another server for anything."""
    contexts, faults = [], []

    def new(url, **options):
        contexts.append(context := browser.new_context(**SMALL | options))
        watch_for_faults(context, url, faults)
        return Phone(context.new_page(), url)

    yield new
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def phone(device, server):
    """Makes phones that open the server's page."""
    return lambda url=server.url, **options: device(url, **options)
