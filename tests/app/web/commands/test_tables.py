"""Playing through the routes."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.app.web.visitor import refusal
from tests.support import DATA
from yahtzee_app.web.tables import presence


def online(host, *guests, **fields):
    table = host.make("Ana", kind="online", **fields)
    for guest in guests:
        guest.do(table, "join", name="Ben")
    host.do(table, "start")
    return table


def test_a_game_against_an_agent_is_listed_reviewed_and_replayed(browser, tmp_path, yahtzee):
    ana = browser()
    table = ana.make("Ana", {"agent": "greedy"}, rules="mini")
    for _ in range(3):
        ana.wait(table, lambda view: view["to_move"] == 0)
        assert "409 The review comes" in refusal(ana.ask(f"tables/{table}/reviews/0"))
        ana.take_turn(table)
    totals = [seat["total"] for seat in ana.wait(table, lambda view: view["over"])["seats"]]
    (listed,), review = ana.get("home")["tables"], ana.get(f"tables/{table}/reviews/0")
    assert listed["over"] is True
    assert [seat["score"] for seat in listed["seats"]] == totals
    assert review["form"]["games"] == [review["given_up"]] == [listed["seats"][0]["given_up"]]
    assert browser().get("home")["tables"] == []
    assert browser().get(f"tables/{table}/reviews/0")["form"] is None
    (tmp_path / "game.json").write_bytes(ana.ask(f"tables/{table}/game.json").content)
    replay = json.loads(yahtzee("watch", "--replay", tmp_path / "game.json", "--json")[1])
    assert replay["scores"] == totals
    assert replay["seed"] is None
    assert replay["regrets"][0] == pytest.approx(review["given_up"])


@pytest.mark.slow
def test_every_agent_on_offer_takes_its_turn(browser):
    ana = browser()
    offered = {rules["name"]: [one["name"] for one in rules["agents"]] for rules in ana.get("home")["rules"]}
    assert offered["mini"] == ["optimal", "greedy", "random", "to-win"]
    for rules, names in (("mini", offered["mini"]), ("official", ["ppo", "ppo-to-win"])):
        table = ana.make(*({"agent": name} for name in names), "Ana", rules=rules)
        view = ana.wait(table, lambda view: view["trouble"] or view["seats"][view["to_move"]]["mine"])
        assert view["trouble"] is None
        assert view["to_move"] == len(names)


def test_a_game_with_hints_is_left_out_of_a_player_s_form(browser):
    ana = browser()
    for hinted in (False, True, False):
        table = ana.make("Ana", rules="mini")
        view = ana.do(table, "roll")
        if hinted:
            assert ana.get(f"tables/{table}/hints", {"step": 1})["moves"][0]["verdict"] == "best"
        ana.do(table, "score", box=next(iter(view["choices"])))
        ana.take_turn(table), ana.take_turn(table)
    third, _, first = (one["seats"][0]["given_up"] for one in ana.get("home")["tables"])
    assert ana.get(f"tables/{table}/reviews/0")["form"]["games"] == [first, third]


def test_a_repeated_or_stale_request_changes_nothing(browser):
    ana = browser()
    table = ana.make("Ana", key="tap")
    assert ana.make("Ana", key="tap") == table
    assert len(ana.get("home")["tables"]) == 1
    assert browser().make("Ana", key="tap") != table
    headers, path = {"cookie": f"yahtzee_token={ana.token}"}, f"/api/v1/tables/{table}"
    with ThreadPoolExecutor(8) as pool:
        taps = pool.map(
            lambda _: ana.client.post(path, json={"do": "roll", "step": 0}, headers=headers), range(8)
        )
    assert sorted(tap.status_code for tap in taps) == [200] + [409] * 7
    ana.do(table, "hold", held=[0], was=[])
    before = ana.do(table, "hold", held=[0, 2], was=[0])
    assert ana.attempt(table, "hold", held=[0], was=[]).status_code == 409
    for command in ({"do": "score", "box": "chance"}, {"do": "hold", "held": [1], "was": []}):
        assert "409 The table has moved on" in refusal(ana.attempt(table, **command, step=0))
    assert ana.look(table) == before
    assert before["rolls_left"] == 2


def test_only_a_seat_s_holder_moves_for_it_and_only_the_host_runs_the_table(browser):
    ana, ben, onlooker = browser(), browser(), browser()
    table = ana.make("Ana", kind="online")
    ben.do(table, "join", name="ana")
    assert [seat["name"] for seat in ben.do(table, "join", name="Twice")["seats"]] == ["Ana", "ana 2"]
    assert "409 The game has not begun" in refusal(ana.attempt(table, "roll"))
    for do, fields in (("start", {}), ("add_agent", {"agent": "ppo"}), ("remove", {"seat": 0})):
        assert ben.attempt(table, do, **fields).status_code == 403
    assert onlooker.attempt(table, "remove", seat=1).status_code == 403
    ana.do(table, "start")
    assert "409 The game has begun" in refusal(onlooker.attempt(table, "join"))
    assert "403 It is not your turn" in refusal(ben.attempt(table, "roll"))
    ana.take_turn(table)
    assert "403 It is not your turn" in refusal(ana.attempt(table, "roll"))
    assert "403 You have no seat" in refusal(onlooker.attempt(table, "roll"))
    assert "403 This browser has no token" in refusal(browser("short").attempt(table, "roll"))
    assert "not real" in refusal(ben.attempt(table, "roll", faces="66666"))
    assert "real dice" in refusal(ana.attempt(table, "undo"))
    assert ben.take_turn(table)["turn"] == 1


def test_a_table_seats_eight_and_a_guest_may_leave(browser):
    ana, ben = browser(), browser()
    table = ana.make("Ana", *[{"agent": "random"}] * 6, kind="online")
    ben.do(table, "join")
    assert "409 The table is full" in refusal(browser().attempt(table, "join"))
    assert len(ben.get("home")["tables"]) == 1
    assert len(ben.do(table, "remove", seat=7)["seats"]) == 7
    assert ben.get("home")["tables"] == []


@pytest.mark.parametrize("coach", [False, True])
def test_among_several_people_the_coach_needs_the_host_s_word_and_all_see_it(browser, coach):
    ana, ben = browser(), browser()
    for table in (online(ana, ben, coach=coach), ana.make("Ana", "Ben", coach=coach)):
        step = ana.do(table, "roll")["step"]
        assert ben.ask(f"tables/{table}/hints", {"step": step}).status_code == 403
        assert ana.ask(f"tables/{table}/hints", {"step": step}).status_code == (200 if coach else 403)
        seen = ben.look(table)
        assert seen["coach"] == coach
        assert seen["seats"][0]["hinted"] == coach
        assert seen["analysis"] is None


def test_the_host_hands_over_an_absent_seat_and_its_holder_takes_it_back(browser, monkeypatch):
    ana, ben = browser(), browser()
    table = online(ana, ben)
    ana.take_turn(table)
    assert not ana.look(table)["seats"][1]["present"]
    assert "409 Only the seat of an absent" in refusal(ana.attempt(table, "hand_over", seat=1, agent="ppo"))
    with ben.follow(table) as line:
        assert line.receive_json()["seats"][1]["present"]
        assert "409 Only the seat of an absent" in refusal(
            ana.attempt(table, "hand_over", seat=1, agent="ppo")
        )
        monkeypatch.setattr(presence, "IDLE_SECONDS", 0)
        assert ben.attempt(table, "hand_over", seat=0, agent="ppo").status_code == 403
        assert ana.look(table)["seats"][1]["replaceable"]
    ana.do(table, "hand_over", seat=1, agent="ppo")
    seat = ana.wait(table, lambda view: view["turn"] == 1)["seats"][1]
    assert seat["name"] == "Ben"
    assert seat["agent"] == "ppo"
    assert seat["covered"] is True
    assert len(seat["entries"]) == 1
    assert ana.attempt(table, "take_back", seat=1).status_code == 403
    ben.do(table, "take_back", seat=1)
    ana.take_turn(table)
    assert ben.take_turn(table)["turn"] == 2


def test_a_guest_can_go_on_once_the_table_has_stalled_on_its_host(browser, monkeypatch):
    ana, ben = browser(), browser()
    table = online(ana, ben)
    assert ben.attempt(table, "hand_over", seat=0, agent="ppo").status_code == 403
    monkeypatch.setattr(presence, "IDLE_SECONDS", 0)
    assert browser().attempt(table, "hand_over", seat=0, agent="ppo").status_code == 403
    ben.do(table, "hand_over", seat=0, agent="ppo")
    ben.wait(table, lambda view: view["to_move"] == 1)


def test_an_onlooker_sees_each_roll_and_hold_live(browser):
    ana = browser()
    table = online(ana, browser())
    with browser().follow(table) as line:
        assert line.receive_json()["onlookers"] == 1
        dice = ana.do(table, "roll")["dice"]
        assert line.receive_json()["dice"] == dice
        ana.do(table, "hold", held=[4, 0], was=[])
        assert line.receive_json()["held"] == [0, 4]


def test_a_watch_shows_probabilities_beside_exact_values_and_waits_for_each_step(serving):
    with serving(str(DATA / "run-format-1")) as browser:
        ana = browser()
        own = ana.get("home")["rules"][0]["agents"][0]["name"]
        assert own == "run-format-1"
        assert str(DATA) not in ana.ask("home").text
        table = ana.make({"agent": own}, kind="watch")
        view = ana.wait(table, lambda view: view["analysis"])
        moves = view["analysis"]
        assert sum(move["probability"] for move in moves) == pytest.approx(
            1, abs=len(moves) * 5e-7
        )  # each has 6 decimals
        assert max(moves, key=lambda move: move["probability"])["chosen"]
        assert moves[-1]["loss"] == pytest.approx(moves[0]["expected_score"] - moves[-1]["expected_score"])
        assert view["throws"] == 1
        assert browser().attempt(table, "next").status_code == 403
        assert ana.do(table, "next")["throws"] == 2
        newer = [ana.make({"agent": "random"}, kind="watch") for _ in range(3)]
        assert {one["id"] for one in ana.get("home")["tables"]} == {table, *newer}


def test_real_dice_are_typed_and_undone(browser):
    ana = browser()
    table = ana.make("Ana", real_dice=True)
    ana.do(table, "roll", faces="31662")
    assert ana.do(table, "roll", held=[2, 3], faces="656")["dice"] == [6, 5, 6, 6, 6]
    assert ana.do(table, "undo")["dice"] == [3, 1, 6, 6, 2]
    assert ana.look(table)["held"] == [2, 3]
    assert "one device" in refusal(ana.ask("tables", {"seats": [{}], "kind": "online", "real_dice": True}))


def test_a_table_is_deleted_once_it_is_on_nobody_s_list(browser):
    ana, ben = browser(), browser()
    table = online(ana, ben)
    for one in (browser(), ana):
        one.ask(f"tables/{table}", method="DELETE")
    assert ana.get("home")["tables"] == []
    assert len(ben.get("home")["tables"]) == 1
    assert ben.look(table)["id"] == table
    with ana.follow(table) as line:
        line.receive_json()
    assert len(ana.get("home")["tables"]) == 1
    for one in (ana, ben):
        one.ask(f"tables/{table}", method="DELETE")
    assert "404 There is no such table" in refusal(ben.ask(f"tables/{table}"))
