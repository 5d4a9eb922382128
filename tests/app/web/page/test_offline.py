"""The static page, with no server code and then with no network."""

import json
import re
import shutil
from http.server import SimpleHTTPRequestHandler
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests.app.web.page.games import entered
from tests.app.web.page.phone import SMALL, Phone, watch_for_faults
from tests.support import DATA
from tools import chromium
from tools.static_host import StaticHost
from yahtzee_agents.coach.review import reviews
from yahtzee_agents.tabletop.files import GameFile
from yahtzee_app.terminal import seating
from yahtzee_app.web.offline.bundle import bundle
from yahtzee_app.web.offline.contents import Contents
from yahtzee_app.web.offline.folder import write_site

pytestmark = pytest.mark.slow

READY = "Ready to play with no signal."
STORE = """(change) => new Promise((resolve) => {
  indexedDB.open(`yahtzee ${location.pathname}`).onsuccess = ({ target: { result: database } }) => {
    const games = database.transaction("games", "readwrite").objectStore("games");
    games.getAll().onsuccess = ({ target: { result: all } }) => {
      if (change) games.put({ ...all[0], ...change });
      games.transaction.oncomplete = () => (database.close(), resolve(all));
    };
  };
})"""


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    write_site(folder, bundle(Contents([str(DATA / "run-format-1")], ["official", "mini"])))
    return folder


@pytest.fixture
def host(site, tmp_path):
    """The site is under a path, as on GitHub Pages."""
    shutil.copytree(site, tmp_path / "host" / "some" / "game")
    with StaticHost(tmp_path / "host") as running:
        running.folder = tmp_path / "host" / "some" / "game"
        running.url += "some/game/"
        yield running


def play_turns(one, turns):
    for _ in turns:
        one.roll()
        if not one.page.get_by_role("region", name="Coach").count():
            one.tap("Coach")
            if one.sheet.is_visible():
                one.confirm("Show hints")
        expect(one.page.locator(".explained").first).to_contain_text("Expected total")
        one.score()
        one.tap("Skip")


def test_after_one_visit_a_game_is_played_offline_across_a_restart(driver, host, tmp_path):
    faults = []

    def opened(offline):
        context = driver.chromium.launch_persistent_context(
            tmp_path / "profile",
            **chromium.options(driver),
            **SMALL,
            offline=offline,
            reduced_motion="reduce",
        )
        watch_for_faults(context, host.url, faults)
        return context

    with opened(offline=False) as context:
        ana = Phone(context.new_page(), host.url)
        ana.sees(READY)
        problems = context.new_cdp_session(ana.page).send("Page.getInstallabilityErrors")
        assert problems == {"installabilityErrors": []}
        expect(ana.button("Play online")).to_have_count(0)
        ana.sees("yahtzee serve")
        host.stop()
        context.set_offline(True)
        ana.page.reload()
        ana.begin(agents=["ppo"])
        play_turns(ana, range(6))
        ana.sees("The coach judges by points here")
        ana.roll()
        ana.tap("Die 2")
        expect(ana.button("Die 2")).to_have_attribute("aria-pressed", "true")
        dice = ana.dice()
        half = GameFile.open(ana.download())
    assert half.table.held == (1,)
    assert list(seating.agents_of(half.table, trust=False)) == [
        "ppo"
    ]  # as `yahtzee play --resume` loads them

    with opened(offline=True) as context:
        ana = Phone(context.new_page(), host.url)
        ana.sees(READY)
        ana.page.get_by_role("link", name=re.compile("Ana.*Turn 7")).tap()
        ana.ready()
        assert ana.dice() == dice
        play_turns(ana, range(6, 13))
        ana.tap("Review")
        expect(ana.sheet).to_contain_text("The coach counts points.")
        figures = ana.sheet.locator("dd").all_inner_texts()
        ana.tap("Close")
        own, _ = reviews(GameFile.open(ana.download()).table)
    assert figures[2:] == [f"\u2212{own.given_up:.1f}", str(own.score)]
    assert faults == []


def test_little_is_loaded_before_the_first_roll_and_all_of_official_is_small(device, tmp_path, yahtzee):
    assert yahtzee("site", tmp_path / "usual")[0] == 0
    with StaticHost(tmp_path / "usual") as host:
        ana = device(host.url, service_workers="block")
        ana.begin(agents=["ppo"])
        ana.roll()

        def loaded():
            return sum(
                (tmp_path / "usual" / (path[1:] or "index.html")).stat().st_size for path in host.asked
            )

        assert loaded() < 300_000
        ana.tap("Coach", "Show hints")
        ana.sees("Expected total")
        ana.score()
        ana.sees("Turn 2 of 13")
        assert 3_000_000 < loaded() < 8_000_000
    assert (
        json.loads(yahtzee("site", tmp_path / "one", "--rules", "official", "--json")[1])["bytes"] < 8_000_000
    )


def test_a_new_version_waits_for_the_game_in_hand_and_never_mixes_with_the_old(device, host):
    ana = device(host.url)
    ana.sees(READY)
    ana.begin(agents=["ppo"])
    ana.roll()
    (old,) = (folder.name for folder in host.folder.glob("v-*"))
    write_site(host.folder, bundle(Contents(rules=["official", "yacht"])))

    other = Phone(ana.page.context.new_page(), host.url)
    other.page.evaluate("navigator.serviceWorker.ready.then((registration) => registration.update())")
    other.tap("Start the new version")
    other.sees("Close this game's other tabs first.")
    ana.tap("Coach", "Show hints")  # the old version's table is no longer on the host
    ana.sees("Expected total")
    dice = ana.dice()
    ana.page.close()

    with other.page.expect_event("load"):
        other.tap("Start the new version")
    other.page.get_by_role("link", name=re.compile("Ana.*Turn 1")).tap()
    other.ready()
    assert other.dice() == dice
    names = other.page.evaluate("performance.getEntriesByType('resource').map((one) => one.name)")
    assert names
    assert not [name for name in [*names, *other.page.evaluate("caches.keys()")] if old in name]


def test_two_tabs_show_one_game_and_never_overwrite_each_other(device, host):
    ana = device(host.url)
    ana.begin()
    other = Phone(ana.page.context.new_page(), ana.page.url)
    for one in (ana, other):
        expect(one.button("Roll")).to_be_enabled()
        # Both roll at the same moment, which is before either can hear of the other's roll.
        one.button("Roll").evaluate(
            "(roll) => { (window.go = new BroadcastChannel('go')).onmessage = () => roll.click(); }"
        )
    ana.page.evaluate("new BroadcastChannel('go').postMessage('')")
    assert ana.state() == other.state()
    (stored,) = ana.page.evaluate(STORE)
    assert [throw["dice"] for throw in json.loads(stored["game"])["throws"]] == [
        [face for face, _ in ana.dice()]
    ]


def test_with_storage_full_a_move_is_not_made_and_nothing_is_lost(device, host):
    ana = device(host.url, service_workers="block")
    ana.begin()
    ana.roll()
    before = ana.state()
    (worker,) = ana.page.workers
    worker.evaluate("""() => {
      self.put = IDBObjectStore.prototype.put;
      IDBObjectStore.prototype.put = function () {
        const value = new DOMException("", "QuotaExceededError");
        Object.defineProperty(this.transaction, "error", { value });
        this.transaction.abort();
      };
    }""")
    ana.tap("Roll")
    ana.sees("This browser's storage is full, so that was not done.")
    assert ana.state() == before
    worker.evaluate("() => { IDBObjectStore.prototype.put = self.put; }")
    ana.roll()
    ana.sees("roll 2 of 3")


def test_refused_storage_is_named(device, host):
    ana = device(host.url, service_workers="block")
    ana.sees("Play")
    ana.page.workers[0].evaluate("""() => {
      IDBFactory.prototype.open = IDBDatabase.prototype.transaction = () => {
        throw new DOMException("", "SecurityError");
      };
    }""")
    ana.tap("Play Alone", "Start")
    ana.sees("This browser refuses to store games.")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 99, "more": 1}', "from a newer version (format 99)"),
        ('{"format": 1, "rul', "not JSON"),
        (
            entered("11111 ones").saved.as_bytes().decode().replace("[1, 1, 1, 1, 1]", "[1, 7]"),
            "damaged at throws.0.dice",
        ),
        (entered(rules="yacht").saved.as_bytes().decode(), "rules"),
    ],
    ids=["newer", "cut short", "bad dice", "other rules"],
)
def test_a_damaged_or_newer_game_is_named_and_kept(device, host, text, message):
    ana = device(host.url, service_workers="block")
    ana.load(text.encode())
    expect(ana.sheet.get_by_role("alert")).to_contain_text(message.replace("rules", "under yacht"))
    ana.tap("Close")
    ana.begin()
    ana.page.evaluate(STORE, {"game": text})
    ana.page.get_by_label("Start page").tap()
    ana.sees(message)
    with ana.page.expect_download() as file:
        ana.tap("Download")
    assert file.value.path().read_text() == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_released_game_loads_however_it_was_saved_and_comes_back_whole(device, host, encoding):
    sample = DATA / "game-format-1.json"
    table = GameFile.open(sample).table
    write_site(host.folder, bundle(Contents(rules=[table.saved.rules])))
    ana = device(host.url, service_workers="block")
    ana.load(sample.read_text().replace("\n", "\r\n").encode(encoding))
    assert GameFile.open(ana.download()).table.saved == table.saved


def test_a_stored_game_of_the_first_format_opens(device, host):
    ana = device(host.url, service_workers="block")
    ana.begin()
    ana.page.evaluate(STORE, json.loads((DATA / "browser-record-format-1.json").read_text()))
    ana.page.get_by_label("Start page").tap()
    ana.page.get_by_role("link", name=re.compile("Zoë 24.*Turn 2")).tap()
    ana.ready()
    assert ana.dice() == [(1, True), (2, True), (3, True), (4, True), (6, False)]
    assert GameFile.open(ana.download()).table.saved.coach is False


def test_an_own_run_is_watched_and_real_dice_are_corrected(device, host):
    ana = device(host.url)
    ana.watch("run-format-1")
    expect(ana.page.locator("tr.chosen")).to_contain_text("%")
    ana.tap("Step$", "Step$", "Step back")
    ana.tap("Moves so far")
    expect(ana.sheet.get_by_role("listitem").first).to_contain_text("run-format-1")
    ana.tap("Close")
    ana.page.get_by_label("Start page").tap()
    ana.begin("Real dice", rules="mini")
    for faces in ("11111", "66612"):
        ana.tap("(Enter|Change) dice")
        ana.enter(faces)
    ana.tap("Sixes, would", "Score 18", "Sixes, filled")
    ana.enter("66662")
    expect(ana.button("Sixes, filled with 24")).to_be_visible()


def test_rules_that_are_too_large_play_without_the_coach_and_say_so(device, tmp_path, yahtzee):
    assert "maxi-yatzy has no coach" in yahtzee("site", tmp_path / "site", "--rules", "maxi-yatzy")[2]
    with StaticHost(tmp_path / "site") as host:
        ana = device(host.url)
        ana.tap("Play Alone")
        ana.sees("no coach or review here")
        ana.tap("Close")
        ana.begin(rules="maxi-yatzy", agents=["ppo"])
        ana.roll()
        expect(ana.button("Coach")).to_have_count(0)
        ana.score()
        ana.sees("Turn 2 of 20")
        ana.page.get_by_label("Start page").tap()
        ana.watch("greedy", rules="maxi-yatzy")
        ana.sees("These rules are too large to judge here.")
        expect(ana.page.locator("tr.chosen")).to_contain_text("100%")


def test_the_server_offers_the_offline_page_too(phone):
    ana = phone()
    ana.page.get_by_role("link", name="Play with no signal").tap()
    ana.sees(READY)
    ana.page.context.set_offline(True)
    ana.page.reload()
    ana.begin(rules="yatzy")
    ana.roll()


def test_the_server_s_offline_page_opens_without_its_slash(phone, server):
    phone(f"{server.url}offline").sees("yahtzee serve")


def test_a_file_that_the_site_lacks_is_named(device, host):
    next(host.folder.glob("v-*/icon-512.png")).unlink()
    ana = device(host.url)
    ana.sees(re.compile(r"failed\. The site lacks its file v-\w+/icon-512\.png \(404\)"))
    for table in host.folder.glob("v-*/data/*.safetensors"):
        table.unlink()
    ana = device(host.url, service_workers="block")
    ana.begin()
    ana.roll()
    ana.tap("Coach", "Show hints")
    ana.sees("The site lacks its file data/")


def test_the_manifest_keeps_its_address_and_an_iphone_is_told_to_open_the_app_once(device, host):
    def manifest():
        ana = device(host.url)
        ana.sees("On an iPhone, open it from there once while you are online")
        address = ana.page.evaluate("document.querySelector('[rel=manifest]').href")
        fields = ana.page.request.get(address).json()
        assert urljoin(address, fields["start_url"]) == host.url
        assert all(ana.page.request.get(urljoin(address, icon["src"])).ok for icon in fields["icons"])
        return address

    before = manifest()
    write_site(host.folder, bundle(Contents(rules=["mini"])))
    assert manifest() == before


def test_a_host_that_sends_modules_as_plain_text_is_named_as_the_cause(device, host, monkeypatch):
    monkeypatch.setitem(SimpleHTTPRequestHandler.extensions_map, ".js", "text/plain")
    device(host.url).sees("The web server sends this page's .js files as text/plain")
