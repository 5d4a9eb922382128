"""A page, used as a person or a screen reader would: by the names of things."""

import re
from urllib.parse import urljoin

from playwright.sync_api import expect

from tests.support import wait_until

PATIENCE_MS = 60_000  # other tests share the cores
SMALL = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 720}, "is_mobile": False}
FITS = """(rowHeight) => {
  const seen = [...document.querySelectorAll(".row, .place, .actions > *, .seat, .top > *, .status p")]
    .filter((node) => node.checkVisibility());
  const outside = ({ left, top, right, bottom }) =>
    left < 0 || top < 0 || right > innerWidth + 0.5 || bottom > innerHeight + 0.5;
  const root = document.documentElement;
  return {
    scrolls: root.scrollHeight > innerHeight || root.scrollWidth > innerWidth,
    outside: seen.filter((node) => outside(node.getBoundingClientRect())).map((node) => node.className),
    rows: seen.filter((node) => node.matches("button.row") && node.offsetHeight >= rowHeight).length,
  };
}"""


def watch_for_faults(context, url, faults):
    own = (urljoin(url, "/"), "blob:")
    context.set_default_timeout(PATIENCE_MS)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    context.on("request", lambda asked: asked.url.startswith(own) or faults.append(asked.url))


class Phone:
    def __init__(self, page, url):
        self.page = page
        page.goto(url)

    def button(self, name):
        return self.page.get_by_role("button", name=re.compile(f"^{name}"))

    def tap(self, *names):
        for name in names:
            self.button(name).first.tap()

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def begin(
        self, way="Play Alone", name="Ana", rules="official", agents=(), people=0, go="Start", **fields
    ):
        """Starts a game, and waits until it is on show. `fields` are the set-up's other lists, by label."""
        self.tap(way)
        if name:
            self.page.get_by_label("Your name").fill(name)
        self.page.get_by_label("Rules", exact=True).select_option(rules)
        for number, agent in enumerate(agents, 2 if name else 1):
            if number > 1:
                self.tap("Add an agent")
            self.page.get_by_label(f"Seat {number}", exact=True).select_option(agent)
        self.tap(*["Add a person"] * people)
        for label, value in fields.items():
            self.page.get_by_label(label, exact=True).select_option(value)
        self.tap(go)
        expect(self.page.locator("main.table, main.lobby")).to_be_visible()

    def watch(self, *agents, **choices):
        self.begin("Watch an agent", name=None, agents=agents, **choices)

    def roll(self):
        self.tap("Roll")
        self.ready()

    def ready(self):
        expect(self.offers.first).to_be_enabled()

    @property
    def offers(self):
        return self.page.locator("button[aria-label*='would score']")

    def score(self):
        """In the last box on offer. Returns its label and points."""
        label, points = self.offers.last.get_attribute("aria-label").split(", would score ")
        self.offers.last.tap()
        self.tap(f"Score {points}$")
        expect(self.button(f"{label}, would")).to_have_count(0)
        return label, int(points)

    def dice(self):
        """Each die's face, and whether it is held."""
        pairs = self.button("Die ").evaluate_all("all => all.map((die) => [die.ariaLabel, die.ariaPressed])")
        return [(int(label[-1]), pressed == "true") for label, pressed in pairs]

    def state(self):
        """All that the page shows, at a moment when it is not waiting for an answer."""
        self.ready()
        main = self.page.get_by_role("main")
        return wait_until(lambda: "not saved yet" not in (shown := main.aria_snapshot()) and shown)

    @property
    def sheet(self):
        return self.page.get_by_role("dialog")

    def confirm(self, name):
        self.sheet.get_by_role("button", name=name, exact=True).tap()

    def load(self, table, how="Play on"):
        """Opens a game that the test has made, or the bytes of a file, as a player would."""
        data = table if isinstance(table, bytes) else table.saved.as_bytes()
        self.page.evaluate("location.hash = ''")
        self.tap("Load a game")
        file = {"name": "game.json", "mimeType": "application/json", "buffer": data}
        self.page.get_by_label("The saved game").set_input_files(file)
        self.confirm(how)

    def enter(self, faces):
        """Taps real dice in."""
        for face in faces:
            self.confirm(face)
        self.confirm("Done")
        expect(self.sheet).to_be_hidden()

    def download(self):
        self.tap("Menu")
        with self.page.expect_download() as file:
            self.tap("Download this game")
        self.confirm("Close")
        return file.value.path()

    @property
    def route(self):
        return self.page.url.replace("#/", "api/v1/tables/")

    def show_life(self):
        self.page.request.post(self.route, data={"do": "here"})

    def stored(self):
        return self.page.request.get(f"{self.route}/game.json").json()

    def fits(self, boxes=13, row_height=24):
        assert self.page.evaluate(FITS, row_height) == {"scrolls": False, "outside": [], "rows": boxes}
