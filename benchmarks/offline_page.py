"""A hint on the offline page, with the processor slowed four times, beside the same hint in Python.

Each hint is for a turn's first roll, on a card not seen before, with the tables loaded.
Chromium slows only a page's own thread, so the worker's code runs there.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.measuring import Row, require, seconds
from tools import chromium
from tools.static_host import StaticHost
from tools.tables import played_by
from yahtzee_agents import load
from yahtzee_agents.tabletop.saved import Saved, Seat
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.web.offline.bundle import bundle
from yahtzee_app.web.offline.contents import Contents
from yahtzee_app.web.offline.folder import write_site
from yahtzee_app.web.views.game_views import advice

SLOWDOWN = 4
# Chromium slows only a page's own thread, so this runs the worker's code there. The tables are loaded first.
HINTS = """async (texts) => {
  const base = document.querySelector("script[type=module]").src;
  const names = ["files", "rules", "saved", "table", "solver", "views"];
  const modules = await Promise.all(names.map((name) => import(new URL(`${name}.js`, base))));
  const parts = Object.assign({}, ...modules);
  await parts.loadSite();
  const rules = await parts.rulesNamed("official");
  const solver = await parts.solverFor(rules);
  return texts.map((text) => {
    const began = performance.now();
    const [best] = parts.advice(new parts.Table(rules, parts.fromText(text)), solver);
    return [performance.now() - began, best.expected_score];
  });
}"""


def rows(tiny: bool) -> Iterator[Row]:
    """Each hint is for a turn's first roll, which is the most work, on a card that it has not seen."""
    begun = [Table(Saved(rules="official", seed=turn, seats=(Seat(name="Player"),))) for turn in range(13)]
    tables = [
        played_by([load("optimal")], table, turn) for turn, table in enumerate(begun[: 2 if tiny else None])
    ]
    expected = [advice(table)[0]["expected_score"] for table in tables]
    python = median(1000 * seconds(partial(advice, table)) for table in tables)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        files = bundle(Contents(rules=["official"]))
        write_site(Path(folder), files)
        with StaticHost(Path(folder)) as host:
            page = chromium.launch(playwright).new_page(service_workers="block")
            page.goto(host.url)
            page.get_by_role("button", name="Play Alone").click()
            page.get_by_role("button", name="Start").click()
            page.get_by_role("button", name="Roll", exact=True).click()
            page.get_by_text("roll 1 of 3").wait_for()
            first = sum(len(files[path[1:] or "index.html"]) for path in host.asked)
            page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": SLOWDOWN})
            times, scores = zip(
                *page.evaluate(HINTS, [t.saved.as_bytes().decode() for t in tables]), strict=True
            )
    require(max(abs(a - b) for a, b in zip(scores, expected, strict=True)) < 0.001, "the hints differ")
    for which, ours in (("median", median(times)), ("slowest", max(times))):
        work = f"A hint offline, slowed {SLOWDOWN} times, {which} ms (Python's median, not slowed)"
        yield Row(work, f"{ours:.0f}", f"{python:.1f}", f"{ours / python:.1f}x")
    yield Row("Loaded before the first roll, kB", f"{first / 1e3:.0f}")
    yield Row("The whole site for official, MB", f"{sum(map(len, files.values())) / 1e6:.1f}")
