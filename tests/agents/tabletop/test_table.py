import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO

from tests.support import DATA, box_action, played_out, table_of
from yahtzee_agents import load
from yahtzee_agents.ppo import make_vec_env
from yahtzee_agents.tabletop.agent_move import ask_for_move
from yahtzee_agents.tabletop.files import GameFile, saved_games
from yahtzee_agents.tabletop.names import distinct, person_name
from yahtzee_agents.tabletop.saved import Saved
from yahtzee_agents.tabletop.table import Table
from yahtzee_env import Card
from yahtzee_env.drawing.scene import joker_note
from yahtzee_env.errors import InputError

SAMPLE = DATA / "game-format-1.json"


def real(*names, **fields):
    return table_of(*names or ["Ana"], real_dice=True, **fields)


@given(st.integers(0, 99), st.lists(st.sets(st.integers(0, 4), max_size=4), min_size=4, max_size=12))
def test_held_dice_keep_their_places_and_a_save_gives_the_same_table(seed, holds):
    table = table_of("Ana", "Ben", seed=seed).roll()
    for held in holds:
        if not table.game.rolls_left:
            table = table.score(next(iter(table.choices))).roll()
        before, table = table, table.hold(held).roll()
        assert [table.dice[place] for place in held] == [before.dice[place] for place in held]
        assert tuple(sorted(table.dice)) == table.game.dice
        again = Table(Saved.from_bytes(table.saved.as_bytes()))
        assert again.saved == table.saved
        assert again.game.cards == table.game.cards
        assert again.game.moves == table.game.moves


def test_a_move_leaves_the_old_table_as_it_was():
    table = real().roll("31662")
    table.hold([2, 3]).roll("666").score("yahtzee")
    table.score("chance")
    assert table.dice == (3, 1, 6, 6, 2)
    assert table.held == ()
    assert table.game.moves == []
    assert table.game.card.total == 0


def test_without_a_seed_the_dice_are_fair_and_the_save_does_not_fix_them():
    table = table_of("Ana")
    rolls = [table.roll().dice for _ in range(1200)]
    assert len(set(rolls)) > 1000
    assert all(800 < count < 1200 for count in Counter(np.ravel(rolls)).values())  # seven deviations


@pytest.mark.parametrize(
    ("typed", "dice"),
    [
        ("451", (4, 5, 6, 6, 1)),
        ("4, 5, 1", (4, 5, 6, 6, 1)),
        ("66451", (4, 5, 6, 6, 1)),
        ("61662", (6, 1, 6, 6, 2)),
    ],
)
def test_a_real_roll_is_the_new_faces_or_all_five(typed, dice):
    assert real().roll("31662").hold([2, 3]).roll(typed).dice == dice


@pytest.mark.parametrize(
    ("move", "message"),
    [
        (lambda t: t.hold([2, 3]).roll("12"), "Type the 3 that you rolled, or all five"),
        (lambda t: t.hold([2, 3]).roll("12346"), "You held 6 6"),
        (lambda t: t.roll("12347"), "from 1 to 6"),
        (lambda t: t.roll(), "Type the faces"),
        (lambda t: t.hold(range(5)).roll(""), "All five dice are held"),
        (lambda t: t.roll("11111").roll("11111").roll("11111"), "No rolls are left"),
        (lambda t: t.score("ones").score("twos"), "Roll the dice first"),
        (lambda t: t.score("ones").roll("11111").score("ones"), "cannot go in"),
        (lambda t: t.undo().undo(), "nothing to undo"),
        (lambda t: table_of("Ana").roll("66666"), "not real"),
        (lambda t: table_of("Ana").roll().undo(), "Only a game with real dice"),
    ],
)
def test_a_wrong_move_says_why(move, message):
    with pytest.raises(InputError, match=message):
        move(real().roll("31662"))


def test_undo_goes_back_a_step_at_a_time_and_past_an_agent_s_turn():
    held = real("Ana", "greedy").roll("31662").hold([2, 3])
    rolled = held.roll("666")
    table = rolled.score("yahtzee").roll().play(0).play(box_action("chance"))
    assert table.undo().dice == rolled.dice
    assert table.undo().game.cards == rolled.game.cards
    assert table.undo().undo().saved == held.saved
    assert not real("greedy", "Ana").roll().can_undo


@pytest.mark.parametrize(
    ("rules", "card", "words"),
    [
        ("official", "yahtzee=50", "Yahtzee bonus: +100! Joker: five 4s must go in Fours while it is open."),
        (
            "official",
            "yahtzee=0,fours=8",
            "Joker: Fours is filled, so it must go in a lower box, for full points.",
        ),
        ("official", "yahtzee=0,fours=8,3k=0,4k=0,fh=0,ss=0,ls=0,chance=9", "an upper box takes a zero."),
        ("free-joker", "yahtzee=0", "No joker while Fours is open"),
        ("free-joker", "yahtzee=0,fours=8", "may go in a lower box"),
        ("mohtzee", "yahtzee=50", "MohtZee bonus: +100!"),
    ],
)
def test_a_joker_says_why_the_choice_is_limited(rules, card, words):
    assert words in joker_note(Card.of(card, rules), (4,) * 5)


def test_other_rolls_have_no_joker_note():
    assert joker_note(Card.of(), (4,) * 5) is None
    assert joker_note(Card.of("yahtzee=50"), (4, 4, 4, 4, 5)) is None
    assert joker_note(Card.of("yahtzee=50", "yatzy"), (4,) * 5) is None


def test_an_agent_s_probabilities_are_those_that_it_samples_by():
    table = real().roll("12335")
    agent, position = load("ppo", seed=0), table.game.position
    move = ask_for_move(agent, table.game, table.draws(), with_probabilities=True)
    sampled = agent.predict(np.tile(position.observation(), (4000, 1)), deterministic=False)[0]
    assert np.bincount(sampled, minlength=45) / 4000 == pytest.approx(move.probabilities, abs=0.03)
    assert np.argmax(move.probabilities) == move.action
    uniform = ask_for_move(load("random"), table.game, table.draws(), True).probabilities
    assert np.flatnonzero(uniform).tolist() == position.legal_actions()


def test_a_stock_model_s_probabilities_are_its_own():
    model, table = MaskablePPO("MlpPolicy", make_vec_env(1), seed=0), real().roll("12335")
    position = table.game.position
    seen, mask = (
        model.policy.obs_to_tensor(position.observation())[0],
        np.isin(range(45), position.legal_actions()),
    )
    theirs = model.policy.get_distribution(seen, mask).distribution.probs[0].tolist()
    move = ask_for_move(load(model), table.game, table.draws(), True)
    assert move.probabilities == pytest.approx(theirs, abs=1e-6)


def test_a_function_is_certain_and_its_illegal_move_is_a_forfeit():
    table = real().roll("66666").roll("66666").roll("26666")
    move = ask_for_move(load(lambda position: 0), table.game, table.draws(), True)
    assert move.action == box_action("ones")
    assert move.forfeit is True
    assert move.tried == 0
    assert move.probabilities[0] == 1
    assert move.probabilities[move.action] == 0


def test_names_are_tidied_numbered_and_never_controls():
    assert [person_name(n) for n in ("  Zoe\u0308 \t B ", "", "<b>[red]", "👩\u200d🍳")] == [
        "Zo\xeb B",
        "Player",
        "<b>[red]",
        "👩\u200d🍳",
    ]
    assert distinct("ana", ["Ana", "ANA 2"]) == "ana 3"
    for name in ("\x1b[2J", "a\u202eb", "\udcff", "x" * 21):
        with pytest.raises(InputError, match="name"):
            person_name(name)


def test_format_1_opens_whole():
    table = GameFile.open(SAMPLE).table
    assert [(seat.name, seat.agent, seat.hinted) for seat in table.seats] == [
        ("Zoë", None, True),
        ("ppo", "ppo", False),
    ]
    assert [card.filled for card in table.game.cards] == [
        {"yahtzee": 50, "sixes": 30},
        {"small_straight": 30, "ones": 0},
    ]
    assert table.game.cards[0].total == 180
    assert table.dice == (2, 5, 2, 1, 4)
    assert table.held == (0, 2)
    new_fields = {"format": 3, "scores_only": False, "target": None, "coach": True, "corrections": []}
    assert json.loads(table.saved.as_bytes()) == json.loads(SAMPLE.read_bytes()) | new_fields


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-8"])
def test_a_save_that_an_editor_has_saved_again_is_the_same_game(tmp_path, encoding):
    text = json.dumps(json.loads(SAMPLE.read_bytes()), indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    (tmp_path / "game.json").write_bytes(text.encode(encoding))
    assert GameFile.open(tmp_path / "game.json").table.saved == GameFile.open(SAMPLE).table.saved


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format": 1', '"format": 4, "more": 0', "newer version"),
        ("\n  ]\n}", "", "breaks at line"),
        ('"format": 1,', "", "is no saved game"),
        ('"seed": 7', '"seed": 7, "seed": 8', "'seed' twice"),
        ("2026-12-25T12:00:00Z", "0001-01-01T00:00:00+14:00", "damaged at started"),
        ('"official"', '"oficial"', "Unknown preset"),
        ("[2, 5, 2, 1, 4]", "[2, 5, 2, 1, 7]", r"throws\.5\.dice\.4"),
        (
            '[6, 6, 6, 6, 6], "box": "yahtzee"',
            '[6, 6, 5, 6, 6], "box": "yahtzee"',
            "Throw 2: A held die has changed",
        ),
        ('"sixes"', '"chance"', "Throw 4: These dice cannot go in"),
        ("{\n", "[" * 100_000, "not JSON text"),
        ("{\n", " " * 1_000_000 + "{", "over 1,000,000 bytes"),
    ],
    ids=range(11),
)
def test_a_damaged_or_newer_save_is_named_and_left_alone(tmp_path, old, new, message):
    assert old in SAMPLE.read_text()
    (path := tmp_path / "games" / "bad.json").parent.mkdir()
    path.write_text(text := SAMPLE.read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"bad\.json .*{message}.*left as it is"):
        GameFile.open(path)
    games, (problem,) = saved_games(tmp_path)
    assert games == []
    assert "bad.json" in problem
    assert path.read_text() == text


def test_two_windows_never_overwrite_each_other(tmp_path):
    first = GameFile.new(tmp_path, table_of("Ana", seed=1).saved)
    first.save(first.table.roll())
    second = GameFile.open(first.path)
    first.save(first.table.score("chance"))
    with pytest.raises(InputError, match="another window"):
        second.save(second.table.score("ones"))
    assert list(GameFile.open(first.path).table.game.card.filled) == ["chance"]


def test_a_full_disk_keeps_the_last_save_and_unmakes_the_move(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    file = GameFile.new(tmp_path, table_of("Ana", seed=1).saved)
    file.save(before := file.table.roll())
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space left"):
        file.save(played_out(before))
    assert file.table is before
    assert [game.table.saved for game in saved_games(tmp_path)[0]] == [before.saved]
