"""Watches with a seed and a history, loaded games, and games that keep only the score."""

import json

import pytest

from tests.app.web.visitor import refusal
from tests.support import DATA, played_out, table_of
from yahtzee_agents import load
from yahtzee_agents.tabletop.judged_game import play_judged_game
from yahtzee_agents.tabletop.saved import MAX_BYTES


def upload(visitor, data, watch=False):
    headers = {"cookie": f"yahtzee_token={visitor.token}"}
    return visitor.client.post(f"/api/v1/games?watch={watch}", content=data, headers=headers)


def test_a_watch_s_seed_gives_the_command_s_game_and_each_past_move_is_as_it_was_shown(browser):
    ana = browser()
    table = ana.make({"agent": "random"}, kind="watch", rules="mini", seed=3)
    shown = []
    while not (view := ana.wait(table, lambda view: view["analysis"] or view["over"]))["over"]:
        shown.append(view)
        ana.do(table, "next")
    moves = play_judged_game([load("random", "mini")], 3)
    history = ana.get(f"tables/{table}/moves")["moves"]
    assert [move["loss"] for move in history] == pytest.approx([move.regret for move in moves])
    for number, view in enumerate(shown):
        past = ana.get(f"tables/{table}/moves/{number}")
        assert past["dice"] == view["dice"]
        assert [(one["move"], one["odds"], one["chosen"]) for one in past["analysis"]] == [
            (one["move"], one["odds"], one["chosen"]) for one in view["analysis"]
        ]
    assert ana.ask(f"tables/{table}/moves/{len(moves)}").status_code == 404
    assert "409 Only a watch" in refusal(ana.ask(f"tables/{ana.make('Ana')}/moves"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["game-format-1.json", "game-format-2.json", "game-format-3.json"])
def test_a_loaded_game_is_whole_however_it_was_saved(browser, name, encoding):
    ana, text = browser(), (DATA / name).read_text()
    table = upload(ana, text.encode(encoding), watch=True).json()["id"]
    assert ana.get(f"tables/{table}/game.json")["throws"] == json.loads(text)["throws"]
    assert "409 A watched game cannot" in refusal(ana.attempt(table, "undo"))


def test_a_whole_game_of_eight_loads_though_it_is_over_the_limit_of_other_requests(browser):
    data = played_out(table_of(*"ABCDEFGH", seed=1), "random").saved.as_bytes()
    assert len(data) > 4096
    assert upload(browser(), data).json()["over"] is True


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"{", "422 That file is damaged: its JSON breaks at line 1."),
        (b'{"format": 4, "started": 0}', "422 That file is from a newer version"),
        (
            table_of("Ana", rules="mini,rolls=2").saved.as_bytes(),
            "start the server with --rules mini,rolls=2",
        ),
        (table_of("Ana", target=123).saved.as_bytes(), "--target 123"),
        (b" " * (MAX_BYTES + 1), "413 A request has up to 1,000,000 bytes"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_loaded_is_refused_by_its_cause(browser, data, message):
    ana = browser()
    assert message in refusal(upload(ana, data))
    assert ana.get("home")["tables"] == []


def test_a_loaded_game_runs_no_agent_that_the_host_has_not_offered(browser):
    ana = browser()
    data = table_of("random", "Ana").with_seat(0, agent="os:getcwd").saved.as_bytes()
    view = ana.wait(upload(ana, data).json()["id"], lambda view: view["trouble"])
    assert view["trouble"] == "This server was started without os:getcwd."


def test_a_game_that_keeps_only_the_score_is_judged_nowhere(browser, yahtzee, tmp_path):
    ana = browser()
    table = ana.make("Ana", rules="mini", real_dice=True, scores_only=True)
    for box in ("sixes", "full_house", "large_straight"):
        step = ana.do(table, "roll", faces="66611")["step"]
        assert ana.ask(f"tables/{table}/hints", {"step": step}).status_code == 403
        ana.do(table, "score", box=box)
    assert "409 This game keeps only the score" in refusal(ana.ask(f"tables/{table}/reviews/0"))
    assert ana.get("home")["tables"][0]["seats"][0]["given_up"] is None
    (tmp_path / "game.json").write_bytes(ana.ask(f"tables/{table}/game.json").content)
    assert "only each turn's final dice" in yahtzee("watch", "--replay", tmp_path / "game.json")[2]


def test_a_stored_game_finds_its_agent_by_the_short_name_that_it_had(serving, tmp_path):
    for rate in ("a", "b"):
        (tmp_path / rate).mkdir()
        (tmp_path / rate / "seed0.safetensors").write_bytes(
            (DATA / "run-format-1/best.safetensors").read_bytes()
        )
    with serving(*map(str, sorted(tmp_path.glob("*/seed0.*")))) as browser:
        ana = browser()
        table = ana.make({"agent": "seed0.safetensors 2"}, kind="watch")
        assert ana.look(table)["seats"][0]["agent"] == "b/seed0.safetensors"


def test_a_game_that_is_listed_is_not_loaded_again_but_one_that_has_gone_further_is(browser):
    ana = browser()
    begun = table_of("Ana", rules="mini", seed=1).roll()
    finished = played_out(begun)
    first, again = (upload(ana, begun.saved.as_bytes()).json()["id"] for _ in range(2))
    assert again == first
    further = upload(ana, finished.saved.as_bytes()).json()["id"]
    assert further != first
    ana.ask(f"tables/{first}", method="DELETE")
    assert upload(ana, begun.saved.as_bytes()).json()["id"] == further
    assert upload(ana, finished.saved.as_bytes(), watch=True).json()["kind"] == "watch"
    assert upload(browser(), finished.saved.as_bytes()).json()["id"] != further


def test_an_online_game_s_file_opens_its_own_table_for_a_player_who_lists_it(browser):
    ana, ben = browser(), browser()
    table = ana.make("Ana", kind="online")
    ben.do(table, "join", name="Ben")
    ana.do(table, "start")
    assert upload(ben, ben.ask(f"tables/{table}/game.json").content).json()["id"] == table
