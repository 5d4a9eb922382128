"""What the server refuses."""

import re
import socket

import pytest
from starlette.websockets import WebSocketDisconnect

from tests.app.web.visitor import refusal
from yahtzee_app.web import limits
from yahtzee_app.web.http.site import Site, listening, public_address
from yahtzee_app.web.offline.bundle import PAGE

pytestmark = pytest.mark.slow

PUBLIC = "https://dice.example.org/games/"


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example.org"},
        {"origin": "http://127.0.0.1:8001"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"host": "other.example.org:8000", "origin": "http://other.example.org:8000"},
    ],
)
def test_another_site_s_page_can_neither_read_nor_move(browser, headers):
    ana = browser()
    table = ana.make("Ana")
    assert ana.ask("home", **headers).status_code == 403
    assert ana.ask(f"tables/{table}", {"do": "roll", "step": 0}, **headers).status_code == 403
    with pytest.raises(WebSocketDisconnect), ana.follow(table, **headers):
        pass
    assert ana.get(f"tables/{table}")["step"] == 0
    assert ana.ask("home", origin="http://127.0.0.1:8000", sec_fetch_site="same-origin").status_code == 200


def test_a_link_from_elsewhere_opens_the_page_which_loads_nothing_from_elsewhere(browser):
    page = browser().client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"})
    assert page.status_code == 200
    assert "default-src 'self'" in page.headers["content-security-policy"]
    for file in PAGE.rglob("*.*"):
        text = file.read_text(encoding="utf-8")
        assert set(re.findall(r"https?://[^\"]*|innerHTML", text)) <= {"http://www.w3.org/2000/svg"}


def test_behind_a_proxy_the_public_address_is_let_in_and_shared(serving):
    with (
        listening("127.0.0.1", 0) as listener,
        serving(site=Site.of("127.0.0.1", listener, PUBLIC)) as browser,
    ):
        ana, new = browser(), {"seats": [{}], "kind": "online"}
        for host in ("dice.example.org", "127.0.0.1:8000"):  # a proxy may pass on either
            view = ana.ask("tables", new, host=host, origin="https://dice.example.org").json()
            assert view["link"] == f"{PUBLIC}#/{view['id']}"
            assert view["link_is_private"] is False
        assert ana.ask("home", host="dice.example.org", origin="http://dice.example.org").status_code == 403
        assert ana.ask(f"tables/{view['id']}/qr.svg").text.count("<svg") == 1
    assert public_address(" HTTPS://Dice.Example.org:443/games ") == PUBLIC


def test_a_link_made_on_the_server_s_own_computer_has_its_network_address():
    site = Site(["http://192.168.1.5:8000/", "http://127.0.0.1:8000/"], None, frozenset())
    links = [site.link("t", host) for host in ("localhost:8000", "0.0.0.0:8000", "10.0.0.2:8000")]
    assert links == ["http://192.168.1.5:8000/#/t"] * 2 + ["http://10.0.0.2:8000/#/t"]


def test_no_token_is_stored_or_shown_and_no_script_can_read_one(browser, tmp_path):
    ana = browser()
    table = ana.make("Ana", kind="online")
    home = ana.ask("home")
    assert re.search("HttpOnly.*SameSite=lax", home.headers["set-cookie"])
    sent = home.text + ana.ask(f"tables/{table}").text + ana.ask(f"tables/{table}/game.json").text
    assert not re.search(r"[\w-]{43}", sent)
    assert all(ana.token.encode() not in file.read_bytes() for file in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ({"seats": [{}, {"agent": "os:getcwd"}]}, "422 Unknown agent 'os:getcwd'"),
        ({"seats": [{}, {"agent": "tests/data/run-format-1"}]}, "422 Unknown agent"),
        ({"seats": [{}, {"agent": "ppo"}], "rules": "mini"}, "422 Unknown agent 'ppo'"),
        ({"seats": [{}], "rules": "official,full_house=1"}, "422 Unknown rules"),
        ({"seats": [{}], "seed": 1}, "422 body.seed"),
        ({"seats": [{"name": "x" * 21}]}, "422 A name has up to 20 characters"),
        ({"seats": [{"name": "\x1b[2J"}]}, "control character"),
        ({"seats": [{}] * 9}, "422 body.seats"),
        ({"seats": [{}], "kind": "watch"}, "a watch has none"),
        ({"seats": [{"name": "x" * 5000}]}, "413 A request has up to 4,096 bytes"),
    ],
    ids=range(10),
)
def test_a_bad_table_is_refused_by_its_cause(browser, new, message):
    ana = browser()
    assert message in refusal(ana.ask("tables", new))
    assert ana.get("home")["tables"] == []


def test_a_malformed_command_is_refused_and_changes_nothing(browser):
    ana = browser()
    table = ana.make("Ana")
    before = ana.do(table, "roll")
    headers = {"cookie": f"yahtzee_token={ana.token}", "content-type": "application/json"}
    bodies = [
        b"",
        b"{",
        b"[]",
        b"\xff",
        b'{"do": "win"}',
        b'{"do": "roll"}',
        b'{"do": "hold", "step": 1, "was": [], "held": [5]}',
    ]
    bodies += [
        b'{"do": "score", "step": 1, "box": "\\ud800"}',
        b'{"do": "take_back", "seat": -1}',
        iter([b" " * 5000]),
    ]
    statuses = [
        ana.client.post(f"/api/v1/tables/{table}", content=b, headers=headers).status_code for b in bodies
    ]
    assert statuses == [422, 422, 422, 400, 422, 422, 422, 422, 404, 413]
    assert ana.look(table) == before


def test_a_browser_that_floods_is_slowed_and_others_are_not(browser, monkeypatch):
    ana, ben, now = browser(), browser(), [int(limits.monotonic()) + 1]
    monkeypatch.setattr(limits, "monotonic", lambda: now[0])
    table = ana.make("Ana")
    assert {ana.ask(f"tables/{table}").status_code for _ in range(299)} == {200}
    assert "429 Too many requests from this browser" in refusal(ana.ask("home"))
    assert ben.ask("home").status_code == 200
    now[0] += 0.11
    assert [ana.ask("home").status_code for _ in range(4)] == [200, 200, 200, 429]


@pytest.mark.parametrize(
    ("limit", "message"),
    [("UNFINISHED_A_BROWSER", "429 You have 2 unfinished"), ("TABLES", "503 This server is full")],
)
def test_tables_are_limited(browser, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 2)
    ana = browser()
    first, _ = ana.make("Ana"), ana.make("Ana")
    assert message in refusal(ana.ask("tables", {"seats": [{}]}))
    ana.ask(f"tables/{first}", method="DELETE")
    ana.make("Ana")
    assert len(ana.get("home")["tables"]) == 2


@pytest.mark.parametrize("limit", ["LIVE_A_TABLE", "LIVE_AN_ADDRESS", "LIVE_IN_ALL"])
def test_open_pages_are_limited(browser, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    table = browser().make("Ana")
    with browser().follow(table) as first:
        first.receive_json()
        with browser().follow(table) as second, pytest.raises(WebSocketDisconnect) as closed:
            second.receive_json()
    assert closed.value.code == 4429
    assert "which is the limit" in closed.value.reason


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--public-url", "dice.example.org"], "an address like https://"),
        (["--host", "http://localhost"], "--host takes an address"),
        (["--host", ""], "--host takes an address"),
        (["--port", "70000"], "--port"),
        (["--port", "0", "optimla"], "Did you mean 'optimal'"),
    ],
)
def test_a_mistake_in_the_command_is_one_line(yahtzee, tmp_path, arguments, message):
    code, _, error = yahtzee("serve", "--data", tmp_path, *arguments)
    assert code == 2
    assert error.count("\n") == 1
    assert message in error


def test_a_port_in_use_is_named(yahtzee, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        code, _, error = yahtzee("serve", "--data", tmp_path, "--port", taken.getsockname()[1])
    assert code == 2
    assert "Try another --port" in error
