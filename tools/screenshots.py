"""`python -m tools.screenshots` makes the pictures of docs/playing.md.

The games are played here, on seeds, and put in the server's database before it starts.
"""

import asyncio
import io
import tempfile
from collections.abc import Callable
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright
from rich.console import Console
from rich.terminal_theme import MONOKAI
from rich.text import Text

from tools import chromium
from tools.server import Server
from tools.tables import played_by
from yahtzee_agents import load
from yahtzee_agents.coach.review import reviews
from yahtzee_agents.tabletop.files import GameFile
from yahtzee_agents.tabletop.saved import Saved, Seat
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.terminal.controls import Controls
from yahtzee_app.terminal.screen import COLUMNS, ROWS, Size, screen
from yahtzee_app.web.http.guard import COOKIE, digest_of
from yahtzee_app.web.storage.database import Database
from yahtzee_app.web.storage.store import Store
from yahtzee_app.web.tables.room import Room

DOCS = Path(__file__).parents[1] / "docs"
SEED, HELD, WATCH_SEED = 4, "23", 8  # games with a choice worth a hint, and the dice that the player holds
TOKEN = "t" * 43
PHONE, DESKTOP, GAP = (360, 640), (1280, 720), 24


def played(seed: int, turns: int, *rivals: str, person: str | None = "greedy") -> Table:
    """A table at the first roll after that many turns. An agent, `person`, stands for the player."""
    seats = [Seat(name="Player")] * bool(person) + [Seat(name=n, person=False, agent=n) for n in rivals]
    table = Table(Saved(rules="official", seed=seed, seats=tuple(seats)))
    return played_by([load(name) for name in filter(None, (person, *rivals))], table, turns)


async def store(folder: Path, tables: dict[str, Table]) -> None:
    browser = digest_of(TOKEN)
    with Database(folder) as database:
        for name, table in tables.items():
            owners = tuple(browser if seat.person else None for seat in table.seats)
            room = Room(name, "local" if any(owners) else "watch", browser, owners, False, 0, table)
            given_up = [review.given_up for review in reviews(table)] if table.game.over else []
            await Store(database).save(room, None, given_up)


def shot(
    browser: Browser, url: str, size: tuple[int, int], dark: bool, act: Callable[[Page], object]
) -> Image.Image:
    phone = size == PHONE
    with browser.new_context(
        viewport={"width": size[0], "height": size[1]},
        device_scale_factor=1.5,
        color_scheme="dark" if dark else "light",
        is_mobile=phone,
        has_touch=phone,
    ) as context:
        context.add_cookies([{"name": COOKIE, "value": TOKEN, "url": url}])
        (page := context.new_page()).goto(url)
        act(page)
        page.wait_for_timeout(800)  # for transitions to end
        return Image.open(io.BytesIO(page.screenshot()))


def press(*names: str, until: str = ".card") -> Callable[[Page], object]:
    def act(page: Page) -> None:
        for name in names:
            page.get_by_role("button", name=name).first.click()
        page.locator(until).first.wait_for()

    return act


def terminal(browser: Browser, folder: Path, table: Table) -> Image.Image:
    controls = Controls(GameFile.new(folder, table.saved), {})
    for key in f"{HELD}?":
        controls.press(key)
    console = Console(file=io.StringIO(), record=True, width=COLUMNS)
    console.print(Text("\n").join(screen(controls, Size(COLUMNS, ROWS, ascii_only=False))))
    style = "display: inline-block; padding: 1em; font: 15px/1.17 'DejaVu Sans Mono', Menlo, monospace"
    html = f'<pre style="{style}; color: {{foreground}}; background: {{background}}">{{code}}</pre>'
    with browser.new_context(device_scale_factor=1.5) as context:
        page = context.new_page()
        page.set_content(console.export_html(theme=MONOKAI, code_format=html, inline_styles=True))
        return Image.open(io.BytesIO(page.locator("pre").screenshot()))


def save(name: str, *pictures: Image.Image) -> None:
    """Side by side."""
    width, height = pictures[0].size
    sheet = Image.new("RGBA", ((width + GAP) * len(pictures) - GAP, height))
    for number, picture in enumerate(pictures):
        sheet.paste(picture, ((width + GAP) * number, 0))
    sheet.save(DOCS / name, optimize=True)


def main() -> None:
    tables = {f"past{seed}": played(seed, 13) for seed in range(10, 17)}
    tables |= {
        "finished": played(2, 13),
        "duel": played(SEED, 6, "ppo"),
        "three": played(SEED, 6, "ppo", "optimal"),
        "watch": played(WATCH_SEED, 5, "ppo", person=None),
        "match": played(WATCH_SEED, 10, "to-win", "ppo", person=None),
    }
    with tempfile.TemporaryDirectory() as data:
        asyncio.run(store(Path(data), tables))
        with Server(Path(data)) as server, sync_playwright() as playwright:
            browser, at, hold = chromium.launch(playwright), f"{server.url}#/", [f"Die {key}" for key in HELD]
            save(
                "phone.png",
                shot(browser, at + "duel", PHONE, False, press(*hold)),
                shot(browser, at + "duel", PHONE, True, press("Coach", "Show hints", until=".explained")),
                shot(browser, at + "finished", PHONE, False, press("Review", until=".terms")),
                shot(browser, at + "watch", PHONE, True, press(until=".chosen")),
            )
            save(
                "desktop.png",
                shot(
                    browser,
                    at + "three",
                    DESKTOP,
                    False,
                    press(*hold, "Coach", "Show hints", until=".explained"),
                ),
            )
            save("watching.png", shot(browser, at + "match", DESKTOP, True, press(until=".chosen")))
            save("terminal.png", terminal(browser, Path(data), tables["duel"]))


if __name__ == "__main__":
    main()
