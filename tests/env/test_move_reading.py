import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import starts
from yahtzee_env import Card, Position
from yahtzee_env.errors import InputError
from yahtzee_env.rules import PRESETS

POSITION = Position.of(Card.of(), "11666")

READABLE = {
    "keep 6 6 6": [
        "keep666",
        "keep\n6 6 6",
        "'hold (6, 6, 6)'",
        "**keep 6 6 6**",
        "Move: keep 6 6 6",
        "**Move:** `keep 6 6 6`",
        "Move: keep [6, 6, 6]",
        "Move: keep 6-6-6",
        "Move - keep 6 6 6 \N{GAME DIE}",
        "Move: keep \u2685 \u2685 \u2685",
        "keep the 6s",
        "Keep the 6's.",
        "keep all the sixes",
        "keep all three 6s",
        "keep 3 sixes",
        "keep 6, 6, and 6",
        "keep the three sixes (6, 6, 6)",
        "I'll keep the three sixes.",
        "I\u2019m keeping the sixes!",
        "```\nkeep 6 6 6\n```",
        "```text\nkeep 6 6 6\n```",
        "```keep 6 6 6```",
        "- keep 6 6 6",
        "* keep 6 6 6",
        "1. keep 6 6 6",
        "> keep 6 6 6",
        "### Keep 6 6 6",
        '{"move": "keep 6 6 6"}',
        '{\n  "reason": "Sixes are high.",\n  "move": "keep 6 6 6"\n}',
        "<answer>keep 6 6 6</answer>",
        "The final answer is $\\boxed{\\text{keep 6 6 6}}$.",
        "The best move is to keep 6 6 6.",
        "Here is my move:\n\nkeep 6 6 6",
        "keep 6 6 6 and reroll the 1s",
        "Keep 6 6 6 and roll the other two dice.",
        "Keep 6 6 6 and reroll 2 dice.",
        "keep 6 6 6 (going for a Yahtzee)",
        "keep 6 6 6 \u2014 best odds",
        "keep 6 6 6 to go for a Yahtzee",
        "Since I have two rolls left, I will hold the 6s.",
        "keep 6 6 6\n\nThis gives the best chance of a Yahtzee.",
        "Keep the sixes.\nMove: keep 6 6 6",
        "I could score full_house, but sixes help the upper bonus.\nkeep 6 6 6",
        "Should I score full_house? No. Keep 6 6 6.",
        "<think>\nscore chance\n</think>\nkeep 6 6 6",
    ],
    "keep 6 6": ["keep 6 and 6", "keep two 6s", "keep a pair of sixes"],
    "keep 6": ["keep a six", "keep one 6", "Move: keep 6"],
    "keep 1 1": ["keep both ones", "keep both of the 1s"],
    "keep 1 6 6 6": ["keep the 6s and a 1", "keep 1 and three sixes"],
    "keep 1 1 6 6 6": ["keep all", "Keep all five dice.", "keep the ones and the sixes"],
    "keep none": [
        "keep []",
        "roll",
        "Move: reroll",
        "**keep none**",
        "Roll all five",
        "I'll reroll everything.",
    ],
    "score full_house": [
        "fh",
        "score full_house (+25)",
        "full_house (+25)",
        "score full\\_house",
        "25 in Full house",
        "Answer: Full House",
        "Therefore, the answer is full house.",
        "score full_house (25)",
        "Score 25 points in the Full House box.",
        "I will score the full house for 25 points.",
        "score full_house - 25 points",
        "score full_house because I can't do better",
        "No rolls are needed, so I score it as a full house.",
        "I could keep 6 6 6, but I'll score full_house.",
        "Keeping 6 6 6 for a Yahtzee is risky.\nfull house",
        "If I keep 6 6 6, I may get nothing.\n\n**score full_house**",
        "Options:\n1. keep 6 6 6\n2. score full_house (+25)\n\nscore full_house",
        "Option A: keep 6 6 6\nOption B: score full_house\nFinal answer: score full_house",
        "**Keep 6 6 6:**\nAbout 24 points.\n**Score full_house:**\n25 points.\nMove: score full_house",
    ],
    "score three_of_a_kind": ["Move: score 3 of a kind", "I'll score three-of-a-kind."],
    "score sixes": ["six", "I'll score the sixes.", "score 18 in sixes"],
}

UNREADABLE = {
    "no move": [
        "",
        " \n",
        "keep",
        "keep:",
        "keep ...",
        "keep \u2026",
        "keep ,",
        "score",
        "keep DICE",
        "6 6 6",
    ],
    "talk": [
        "I have a full house.",
        "Yahtzee!\nIt is a game of dice.",
        "Keeping 6 6 6 for a Yahtzee is risky.",
        "<think>\nkeep 6 6 6",
        POSITION.describe(),
    ],
    "two moves": [
        "keep 6 6 6\nscore chance",
        "chance\nkeep 6 6 6",
        "keep 6 6 6 or score full_house",
        "keep 6 6 6 or\nscore full_house",
        "keep 6 6 6\nor\nscore full_house",
        "keep 6 6 6 or 1 1",
        "keep 6 6 6; score chance",
        "keep 6 6 6 and score sixes",
        "Keep 6 6 6. Then score sixes.",
        "keep 6 6 6 (best)\nscore chance",
        "Move: keep 6 6 6\nMove: keep 6 6",
        "- keep 6 6 6\n- score chance",
        "keep 6 6 6\n- score chance",
        "score chance, sixes",
        "score chance for 20 or full house",
        "score chance (or sixes)",
        "score chance\nkeep the pair",
        "keep 6 6 6 and reroll all",
    ],
    "negated": [
        "don't keep 6 6 6",
        "I will not score chance.",
        "Never, ever, keep 6 6 6.",
        "Do not do this:\nkeep 6 6 6",
        "Bad move: keep 6 6 6",
        "~~keep 6 6 6~~",
        "keep 6 6 6 is a poor move",
        "keep 6 6 6\nActually, the full house is better.",
        "keep 6 6 6\nI'd rather score chance.",
    ],
    "undecided": ["keep 6 6 6?", "I could keep 6 6 6.", "Maybe keep the 6s", "If it is allowed, keep 6 6 6."],
    "unclear dice": [
        "keep the pair",
        "keep the 6",
        "keep the 5s",
        "keep the 6s and the 5s",
        "keep three",
        "keep 1 dice",
        "keep one six",
        "keep 1 1 6s",
        "keep 1 to 6",
        "keep dice 1 and 2",
        "keep all but the 1s",
        "keep all except the 1s",
        "keep none of the 1s",
        "keep the 6s, except one",
        "keep 6 6 6 as well as a 1",
        "keep 6 6 6 and the pair",
        "keep the sixes (6 6)",
        "keep 6 6 and reroll the 1s",
        "Move: keep 6 6 ...",
        "Move: keep 6\n6\n6",
        "Move: keep 6 6 7",
        "keep 6 6 6\nand a 1",
        "I will reroll the 1s.",
        "roll again",
    ],
    "unclear box": ["I will score four.", "score three sixes", "score a straight", "take the sixes"],
}


@pytest.mark.parametrize(("move", "reply"), [(move, reply) for move in READABLE for reply in READABLE[move]])
def test_a_reply_that_settles_on_one_move_is_read(move, reply):
    assert POSITION.format_move(POSITION.parse_move(reply)) == move


@pytest.mark.parametrize("reply", [reply for replies in UNREADABLE.values() for reply in replies])
def test_any_other_reply_is_refused_and_never_guessed_at(reply):
    with pytest.raises(InputError):
        POSITION.parse_move(reply)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (None, "must be text"),
        (28, "must be text"),
        (b"keep 6", "must be text"),
        ("keep", "Name each die to keep"),
        ("What a fine roll that is!", "states no move"),
        ("keep 6 6 6\nscore chance", "more than one move"),
        ("keep 6 6 6\nNo, wait.", "may take it back"),
        ("I'll keep four sixes.", "the dice are 1 1 6 6 6"),
        ("I'll score two pairs.", "no box 'two_pairs'"),
    ],
)
def test_a_refusal_says_why(reply, message):
    with pytest.raises(InputError, match=message):
        POSITION.parse_move(reply)


@st.composite
def positions(draw):
    rules = draw(st.sampled_from(sorted(PRESETS)))
    start = draw(starts(rules))
    return Position.of(Card.of(start["card"], rules), start["dice"], start["rolls_left"])


FRAMES = st.sampled_from(["{}", "**{}**", "Move: {}", "```\n{}\n```", "I'll {}.", "Let me think.\n{}"])


@given(positions(), FRAMES)
def test_every_legal_move_is_read_in_any_frame(position, frame):
    for action in position.legal_actions():
        assert position.parse_move(frame.format(position.format_move(action))) == action


@given(st.data(), positions(), FRAMES, st.sampled_from(["\n", " or ", ", ", ". ", " and ", "\nor\n", " / "]))
def test_two_different_moves_are_never_read_as_one(data, position, frame, joint):
    moves = [position.format_move(action) for action in position.legal_actions()]
    first = data.draw(st.sampled_from(moves))
    for second in set(moves) - {first}:
        with pytest.raises(InputError):
            position.parse_move(frame.format(first + joint + second))


@given(positions(), st.sampled_from(["not {}", "I won't {}.", "Don't {}", "{}? No.", "{}\nNo, wait."]))
def test_a_negated_move_is_never_read(position, frame):
    for action in position.legal_actions():
        with pytest.raises(InputError):
            position.parse_move(frame.format(position.format_move(action)))


WORDS = ["keep", "score", "reroll", "all", "the", "and", "a", "6", "1s", "six", "pair", "(", ",", ".", "\n"]


@given(positions(), st.text() | st.lists(st.sampled_from(WORDS)).map(" ".join))
def test_any_text_gives_a_legal_action_or_an_input_error(position, reply):
    with suppress(InputError):
        assert position.parse_move(reply) in position.legal_actions(distinct_holds=False)


@pytest.mark.parametrize(
    "piece", [" ", "\n", "6", "6 ", ", ", "(", "<", ".", "i, ", "keep 6 ", "not ", "the ", "\u0301\u0316"]
)
def test_a_very_long_reply_is_read_in_linear_time(piece):
    filler = piece * (50_000 // len(piece))
    start = time.process_time()
    for reply in (f"I keep {filler}x", f"{filler}x keep 6", f"{filler}x\nkeep 6", f"keep 6\n{filler}x"):
        with suppress(InputError):
            POSITION.parse_move(reply)
    assert time.process_time() - start < 3  # quadratic time would be minutes


@pytest.mark.parametrize(
    "reply",
    ["keep 6 6 6, 1 roll left", "keep 6 6 6, 1 reroll", "keep 6 6 6, 1 1 reroll", "keep 6 6 6 and 1 to go"],
)
def test_a_number_that_belongs_to_the_next_word_is_never_kept(reply):
    with pytest.raises(ValueError, match="move"):
        Position.of(Card.of(), "11666").parse_move(reply)
