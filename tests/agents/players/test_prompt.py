from hashlib import sha256

import pytest

from tests.support import card_with_open
from yahtzee_agents.players.prompt import PROMPT_VERSION, prompt, retry_prompt
from yahtzee_env import Card, Position, Rules
from yahtzee_env.errors import InputError

MINI = Position.of(Card.of(rules="mini"), "11666")

# A failure below means that the prompt changed. Raise PROMPT_VERSION, and freeze the new text under it.
FROZEN_TEXT = {
    2: """\
You are playing a dice game of the Yahtzee family, alone. Your goal is the highest total score.

# Rules
The game has 3 turns. A turn begins with a roll of 5 six-sided dice.
Up to 2 times a turn, you may keep any of the dice and roll the others again. Dice that you kept before \
may be rolled too.
You end the turn, after any roll, by scoring the dice in one open box. Each box is filled once. Dice that \
lack what the box needs score 0.
The boxes, with what each needs and scores:
- sixes: Any dice. Scores the sum of the 6s.
- full_house: Three alike and two of another face. Scores 25.
- large_straight: Five faces in a row. Scores 40.

# Position
Rules: mini
Dice: 1 1 6 6 6
Rolls left: 2
Open boxes: sixes, full_house, large_straight
Moves: score sixes (+18), score full_house (+25), score large_straight (+0)
Or roll again: keep none, or name the dice to keep, as in keep 6

# Your reply
Each (+N) above is what that move adds to your total now, with any bonus.
You may reason first. Only your last line is read, and it must be one move and nothing else:
- score BOX, where BOX is one of the boxes in Moves above
- keep DICE, where DICE is the face of each die to keep, with spaces between
- keep none, if you want to roll all the dice again
What is your move?

# Try again
Your last reply was: "keep 5"
It gave no legal move. There is no 5.
Reply again, with your move alone on the last line."""
}
FROZEN_DIGESTS = {
    2: {
        "official": "2f35a1bc50b77b16",
        "free-joker": "d73981dbbbf873ac",
        "no-joker": "87fc9d458f44f680",
        "mohtzee": "f263a58ec3fd5139",
        "yatzy": "a2f13e06b4208897",
    }
}


def opening(rules):
    return prompt(Position.of(Card.of(rules=rules), "116666"[: Rules(rules).dice]))


def test_a_version_s_prompt_and_retry_never_change():
    assert retry_prompt(MINI, "keep 5", "There is no 5.") == FROZEN_TEXT[PROMPT_VERSION]


@pytest.mark.parametrize("rules", FROZEN_DIGESTS[PROMPT_VERSION])
def test_a_version_s_prompt_never_changes_under_any_preset(rules):
    last_roll = Position.of(card_with_open("fours", "chance", rules=rules, yahtzee=50), "44444", 0)
    text = opening(rules) + prompt(last_roll)
    assert sha256(text.encode()).hexdigest()[:16] == FROZEN_DIGESTS[PROMPT_VERSION][rules]


def test_the_prompt_explains_just_the_preset_s_boxes(preset):
    rules_section = opening(preset).partition("# Position")[0]
    explained = [line[2:].partition(":")[0] for line in rules_section.splitlines() if line.startswith("- ")]
    assert tuple(explained) == Rules(preset).boxes


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ("official", "must go in the upper box of its face"),
        ("free-joker", "Joker: five alike may go in any open box"),
        ("no-joker", "There is no joker"),
        ("mohtzee", "two of another face. Scores 35."),
        ("mohtzee,joker=forced", "must go in the upper box of its face"),
        ("mini,full_house=7", "two of another face. Scores 7."),
        ("official,upper_bonus=20,upper_threshold=50", "20 points, once the upper boxes total 50 or more"),
        ("official,yahtzee_bonus=40", "Yahtzee bonus: 40 points"),
        ("yatzy", "The game has 15 turns"),
        ("yatzy", "small_straight: 1 2 3 4 5. Scores 15."),
    ],
)
def test_the_prompt_follows_the_switches(rules, words):
    assert words in opening(rules)


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ("official,upper_bonus=0", "upper bonus"),
        ("official,yahtzee_bonus=0", "yahtzee bonus"),
        ("yatzy", "yahtzee bonus"),
        ("mini", "joker"),
        ("mini", "upper"),
    ],
)
def test_the_prompt_leaves_out_what_the_rules_lack(rules, words):
    assert words not in opening(rules).lower()


def test_no_keep_is_offered_when_no_rolls_are_left():
    assert "- keep" not in prompt(Position.of(Card.of(), "11666", 0))


@pytest.mark.parametrize("rolls_left", [0, 2])
@pytest.mark.parametrize("boxes", [("chance",), ("sixes", "chance")])
def test_a_model_that_repeats_the_prompt_makes_no_move(boxes, rolls_left):
    position = Position.of(card_with_open(*boxes), "11666", rolls_left)
    with pytest.raises(InputError):
        position.parse_move(prompt(position))


def test_a_retry_repeats_the_prompt_and_both_ends_of_a_long_reply():
    retry = retry_prompt(MINI, "First" + " words" * 10_000 + " last", "It has no move.")
    assert retry.startswith(prompt(MINI))
    assert '"First words' in retry
    assert 'words last"' in retry
    assert len(retry) < len(prompt(MINI)) + 500
