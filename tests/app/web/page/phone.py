"""A page, used as a person or a screen reader would: by the names of things."""

import re

from playwright.sync_api import expect

FITS = """() => {
  const seen = [...document.querySelectorAll(".row, .place, .actions > *, .seat, .top > *, .status p")]
    .filter((node) => node.checkVisibility());
  const outside = ({ left, top, right, bottom }) =>
    left < 0 || top < 0 || right > innerWidth + 0.5 || bottom > innerHeight + 0.5;
  const root = document.documentElement;
  return {
    scrolls: root.scrollHeight > innerHeight || root.scrollWidth > innerWidth,
    outside: seen.filter((node) => outside(node.getBoundingClientRect())).map((node) => node.className),
    rows: seen.filter((node) => node.matches("button.row") && node.offsetHeight >= 24).length,
  };
}"""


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

    def begin(self, way="Play Alone", name="Ana", rules="official", agents=0, people=0, go="Start"):
        self.tap(way)
        if name:
            self.page.get_by_label("Your name").fill(name)
        self.page.get_by_label("Rules").select_option(rules)
        self.tap(*["Add an agent"] * agents, *["Add a person"] * people, go)
        self.page.wait_for_url(re.compile("#/"))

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
        self.ready()
        return self.page.get_by_role("main").aria_snapshot()

    def stored(self):
        base, table = self.page.url.split("#/")
        return self.page.request.get(f"{base}api/v1/tables/{table}/game.json").json()

    def fits(self, boxes=13):
        assert self.page.evaluate(FITS) == {"scrolls": False, "outside": [], "rows": boxes}
