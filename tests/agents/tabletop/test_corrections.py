"""Correcting one box, and the record of who made each move."""

import json
from itertools import accumulate, pairwise

import pytest

from tests.support import DATA, table_of
from yahtzee_agents.coach.review import reviews
from yahtzee_agents.tabletop.corrections import corrected, with_dice_changed
from yahtzee_agents.tabletop.files import GameFile
from yahtzee_agents.tabletop.names import agent_name
from yahtzee_env.errors import InputError


def real():
    return table_of("Ana", real_dice=True)


def test_a_correction_keeps_the_holds_that_the_new_dice_allow():
    table = real().roll("61626").hold([0, 2, 4]).roll("13").score("sixes")
    before, after = corrected(table, 0, "sixes", "55566", "full house").saved.throws
    assert before.held == (0, 2)
    assert after.dice == (6, 5, 6, 5, 5)
    assert after.box == "full_house"


def test_a_corrected_yahtzee_changes_the_later_bonus():
    table = real().roll("11112").score("yahtzee").roll("44444").score("fours")
    assert table.game.cards[0].total == 20
    assert corrected(table, 0, "yahtzee", "11111", "yahtzee").game.cards[0].total == 50 + 20 + 100


@pytest.mark.parametrize(
    ("box", "faces", "to", "message"),
    [
        ("ones", "11111", "yahtzee", "the joker's rules forbid"),
        ("ones", "11111", "chance", "Chance is filled already"),
        ("twos", "11111", "twos", "Twos is not filled"),
        ("ones", "1111", "ones", "takes 5 dice, not 4"),
    ],
)
def test_a_correction_that_cannot_be_is_refused(box, faces, to, message):
    table = real().roll("11112").score("ones").roll("44444").score("chance")
    with pytest.raises(InputError, match=message):
        corrected(table, 0, box, faces, to)


def test_dice_that_the_game_rolled_cannot_be_corrected():
    with pytest.raises(InputError, match="real dice"):
        corrected(table_of("Ana").roll().score("chance"), 0, "chance", "66666", "chance")


def test_format_2_opens_whole():
    sample = DATA / "game-format-2.json"
    table = GameFile.open(sample).table
    assert table.saved.target == 300
    assert table.before_move(1)[1].tried == 44
    assert list(reviews(table)[0].by_player()) == ["mine.py:agent", "optimal"]
    new_fields = {"format": 3, "coach": True, "corrections": []}
    assert json.loads(table.saved.as_bytes()) == json.loads(sample.read_bytes()) | new_fields


def test_format_3_opens_whole():
    sample = DATA / "game-format-3.json"
    table = GameFile.open(sample).table
    assert table.saved.coach is False
    assert table.undo().game.cards[0].filled == {"sixes": 18}
    assert table.saved.as_bytes() == sample.read_bytes()


def test_undo_takes_back_rolls_boxes_and_corrections_in_the_order_that_they_were_made():
    steps = [
        lambda table: table.roll("61626"),
        lambda table: table.score("sixes"),
        lambda table: corrected(table, 0, "sixes", "66662", "sixes"),
        lambda table: table.roll("12345"),
        lambda table: with_dice_changed(table, "12346"),
        lambda table: corrected(table, 0, "sixes", "66662", "chance"),
        lambda table: table.score("ones"),
    ]
    tables = list(accumulate(steps, lambda table, step: step(table), initial=real()))
    for before, after in pairwise(tables):
        assert after.undo().saved == before.saved


def test_a_correction_that_changes_nothing_is_still_what_an_undo_takes_back():
    table = real().roll("61626").score("sixes").roll("12345")
    assert corrected(table, 0, "sixes", "61626", "sixes").undo().saved == table.saved


def test_a_corrected_game_includes_its_earlier_self_and_not_the_other_way():
    before = real().roll("61626").score("sixes")
    after = corrected(before, 0, "sixes", "66662", "sixes").roll("12345")
    assert after.saved.includes(before.saved)
    assert not before.saved.includes(after.saved)


@pytest.mark.parametrize(
    ("sources", "names"),
    [
        (["runs/lr3e-4/seed0", "runs/lr1e-3/seed0", "runs/first"], ["lr3e-4/seed0", "lr1e-3/seed0", "first"]),
        (["a/x/best.safetensors", "b/x/best.safetensors"], ["a/x/best.safetensors", "b/x/best.safetensors"]),
        (["seed0", "old/seed0", "seed0/"], ["seed0", "old/seed0", "seed0"]),
    ],
)
def test_an_agent_s_name_has_as_much_of_its_path_as_tells_it_apart(sources, names):
    assert [agent_name(source, sources) for source in sources] == names
