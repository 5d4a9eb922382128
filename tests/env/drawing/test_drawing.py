import gymnasium
import numpy as np
import pytest
from scipy import ndimage

from yahtzee_env.drawing import picture

START = {"card": {"sixes": 18}, "dice": "12456", "rolls_left": 1}


def drawn(mode, **arguments):
    env = gymnasium.make("Yahtzee-v0", render_mode=mode, **arguments)
    env.reset(seed=0, options=START)
    return env.render()


def test_text_shows_the_dice_and_the_card():
    text = drawn("ansi")
    lines = text.splitlines()
    assert text.isascii()
    assert "Turn 2 of 13, 1 roll left" in lines[0]
    assert [sum(line[28 + 10 * die :][:9].count("o") for line in lines[2:5]) for die in range(5)] == [
        1,
        2,
        4,
        5,
        6,
    ]
    for row in ("| Sixes               18 |", "| Fives              (5) |", "| Bonus (18/63)        0 |"):
        assert row in text


@pytest.mark.parametrize(
    ("rules", "label"), [("mohtzee", "MohtZee"), ("yatzy", "Yatzy"), ("official", "Yahtzee")]
)
def test_the_yahtzee_box_goes_by_its_game_s_name(rules, label):
    assert f"| {label} " in drawn("ansi", rules=rules)


@pytest.mark.parametrize(
    ("rules", "dice"), [("official", "12456"), ("maxi-yatzy", "124566"), ("upper,dice=2", "36")]
)
def test_the_picture_shows_the_right_pips_and_the_text_fits_80_columns(rules, dice):
    env, text = (
        gymnasium.make("Yahtzee-v0", rules=rules, render_mode=mode) for mode in ("rgb_array", "ansi")
    )
    for each in (env, text):
        each.reset(options={"dice": dice})
    assert max(map(len, text.render().splitlines())) <= 80
    frame = env.render()
    assert frame.shape == (448, 768, 3)
    assert frame.dtype == np.uint8
    table = frame[picture.DICE_TOP - 4 : picture.DICE_TOP + picture.DIE + 4, : picture.CARD_LEFT - 4]
    faces = ndimage.find_objects(ndimage.label(table.min(axis=2) > 200)[0])
    pips = [ndimage.label(table[face][8:-8, 8:-8].max(axis=2) < 128)[1] for face in faces]
    assert pips == list(map(int, dice))


def test_human_mode_draws_in_the_terminal_on_every_reset_and_step(capsys):
    env = gymnasium.make("Yahtzee-v0", render_mode="human")
    env.reset()
    env.step(44)
    shown = capsys.readouterr().out
    assert shown.count("Turn 1 of 13") == shown.count("Turn 2 of 13") == 1


def test_the_batch_draws_each_game():
    env = gymnasium.make_vec("Yahtzee-v0", 2, render_mode="ansi")
    env.reset(options=START)
    assert env.render() == (drawn("ansi"),) * 2


def test_drawing_leaves_the_dice_alone():
    envs = [gymnasium.make("Yahtzee-v0", render_mode="rgb_array") for _ in range(2)]
    for env in envs:
        env.reset(seed=0)
    envs[0].render()
    assert envs[0].step(0)[0].tolist() == envs[1].step(0)[0].tolist()
