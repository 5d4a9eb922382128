import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import starts
from yahtzee_env import Card, Position
from yahtzee_env.encoding.actions import dice_kept_by
from yahtzee_env.errors import InputError
from yahtzee_env.rules import PRESETS
from yahtzee_env.wording import keep_for_players

POSITION = Position.of(Card.of(), "11666")

READABLE = {
    "keep 6 6 6": [
        "keep666",
        "hold 666",
        "\ufeffKEEP \uff16 \uff16 \uff16\r\n",
        "'hold (6, 6, 6)'",
        "**keep 6 6 6**",
        "**Keep**: 6 6 6",
        "Move: keep 6 6 6",
        "**Move:** `keep 6 6 6`",
        "**Final answer**: keep **6 6 6**.",
        "Move: keep [6, 6, 6]",
        "Move: [keep 6 6 6]",
        "[Move: keep 6 6 6]",
        "Move: keep 6-6-6",
        "Move - keep 6 6 6 \N{GAME DIE}",
        "Move: keep \u2685 \u2685 \u2685",
        "keep the 6s",
        "Keep the 6's.",
        "keep all the sixes",
        "keep all three 6s",
        "keep 6, 6, and 6",
        "I'll keep the three sixes.",
        "I\u2019ll hold the sixes!",
        "```\nkeep 6 6 6\n```",
        "```text\r\nkeep 6 6 6\r\n```\r\n",
        "```\nkeep 6 6 6\n```<|im_end|>",
        "```keep 6 6 6```",
        "- keep 6 6 6",
        "* keep 6 6 6",
        "1. keep 6 6 6",
        "> keep 6 6 6",
        "### Keep 6 6 6",
        "<answer>keep 6 6 6</answer>",
        "<final_answer>\nkeep 6 6 6\n</final_answer>\n",
        "The final answer is $\\boxed{\\text{keep 6 6 6}}$.",
        "\\[\n\\boxed{\\text{keep } 6\\,6\\,6}\n\\]",
        "$$\n\\boxed{keep 6 6 6}\n$$",
        "The best move is to keep 6 6 6.",
        "Here is my move:\n\nkeep 6 6 6",
        "keep 6 6 6</s>",
        "keep 6 6 6\n<|eot_id|><|end_of_text|>",
        "keep 6 6 6<end_of_turn>\n<eos>",
        "keep 6 6 6<\uff5cend\u2581of\u2581sentence\uff5c>",
        "reroll 1 1",
        "Re-roll: [1, 1]",
        "I will reroll the 1s.",
        "keep 6 6 6 and reroll the 1s",
        "Keep 6 6 6, reroll the rest.",
        "I could score full_house, but sixes help the upper bonus.\nkeep 6 6 6",
        "score chance\nNo, wait.\nkeep 6 6 6",
        "<think>\nscore chance\n</think>\nkeep 6 6 6",
        "score chance</think>keep 6 6 6",
        '{"move": "keep 6 6 6"}',
        '{\n  "move": "keep 6 6 6",\n  "reason": "I will not\\nscore chance"\n}',
        '```json\n{\n  "action": "keep",\n  "dice": [6, 6, 6],\n  "category": null\n}\n```',
        '{\n  "action": "reroll",\n  "dice": [1, 1]\n}',
        '{"dice": "6 6 6", "action": "hold", "confidence": 0.9}',
        '{"keep": ["6", "6", "6"]}',
        '{"move": {"action": "keep", "dice": [6, 6, 6]}}',
        'Sixes are high.\n{"move": "keep 6 6 6"}',
        'Sixes are high.\n```json\n{\n  "move": "keep 6 6 6"\n}\n```',
    ],
    "keep 6 6": ["keep 6 and 6", "keep two 6s", "keep two sixes", "keep a pair of sixes", "reroll 1, 1, 6"],
    "keep 6": ["keep a 6", "keep one 6", "Move: keep 6"],
    "keep 1 1": ["keep both ones", "reroll the sixes"],
    "keep 1 6 6 6": ["keep the 6s and a 1", "keep 1 and three sixes", "reroll 1"],
    "keep 1 1 6 6 6": ["keep all", "Keep all five dice.", "keep the ones and the sixes"],
    "keep none": [
        "keep []",
        "reroll all",
        "**keep none**",
        "Roll all five",
        "I'll reroll everything.",
        "reroll 1 1 6 6 6",
        '{"action": "keep", "dice": []}',
    ],
    "score full_house": [
        "fh",
        "Full House",
        "score full_house (+25)",
        "full_house (+25)",
        "score full\\_house",
        "25 in Full house",
        "Answer: Full House",
        "score full_house (25)",
        "Score in the Full House box.",
        "I will score the full house for 25 points.",
        "Keeping 6 6 6 for a Yahtzee is risky.\nfull house",
        "If I keep 6 6 6, I may get nothing.\n\n**score full_house**",
        "Options:\n1. keep 6 6 6\n2. score full_house (+25)\n\nscore full_house",
        "Option A: keep 6 6 6\nOption B: score full_house\nFinal answer: score full_house",
        '{"action": "score", "box": "Full House", "points": 25}',
        '{"score": "full_house"}',
    ],
    "score three_of_a_kind": ["Move: score 3 of a kind", "I'll score three-of-a-kind.", "3 of a kind"],
    "score sixes": ["sixes", "I'll score the sixes.", "18 in Sixes"],
    "score chance": ["Final answer: chance", "Choice: chance"],
}

UNREADABLE = {
    "no move": ["", " \n", "keep", "keep:", "keep ...", "keep \u2026", "keep ,", "score", "keep DICE", "666"],
    "only wrapping": ["```\n```", "<answer></answer>", "</s>", "{}", "[]", "None", "Choice:", "Move:"],
    "no dice to roll": ["roll", "reroll", "Move: reroll", "roll again", "reroll none", "reroll []"],
    "talk": [
        "I have a full house.",
        "Yahtzee!\nIt is a game of dice.",
        "keep 6 6 6\nYahtzee!",
        "Keeping 6 6 6 for a Yahtzee is risky.",
        "Roll: 1 1 6 6 6",
        "keep 6 6 6\nScore: 18",
        "<think>\nkeep 6 6 6",
        "<think>\nkeep 6 6 6\n</think>",
        "score chance\n<reasoning>\nkeep 6 6 6\n</reasoning>",
        POSITION.describe(),
    ],
    "more than a move": [
        "score chance because nothing else fits",
        "keep 6 6 6 (going for a Yahtzee)",
        "I could keep 6 6 6, but I'll score full_house.",
        "keep 6 6 6\n\nThis gives the best chance of a Yahtzee.",
        "keep 6 6 6, 1 roll left",
        "keep 6 6 6, 1 reroll",
        "keep 6 6 6 and 1 to go",
        "keep 6 6 6 (1)",
        "keep 6 6 6<|endoftext|>1",
    ],
    "two moves": [
        "keep 6 6 6 or score full_house",
        "keep 6 6 6 or 1 1",
        "keep 6 6 6; 1 1",
        "keep 6 6 6 / 1 1",
        "keep 6 6 6; score chance",
        "keep 6 6 6 and score sixes",
        "Keep 6 6 6. Then score sixes.",
        "[keep 6 6 6] [keep 1 1]",
        "keep [6 6 6], [1 1]",
        "<move>keep 6 6 6</move><move>score chance</move>",
        "score chance, sixes",
        "score chance for 20 or full house",
        "score chance (or sixes)",
        "keep 6 6 6 and reroll all",
        "keep 6 6 and reroll the 1s",
        "keep 6 and reroll 1 1 and reroll the rest",
    ],
    "negated": [
        "don't keep 6 6 6",
        "I will not score chance.",
        "Never, ever, keep 6 6 6.",
        "Bad move: keep 6 6 6",
        "~~keep 6 6 6~~",
        "<s>keep 6 6 6</s>",
        "<del>keep 6 6 6</del>",
        "\\cancel{keep 6 6 6}",
        "\N{CROSS MARK} keep 6 6 6",
        "keep 6 6 6 is a poor move",
        "keep 6 6 6\nActually, the full house is better.",
        "keep 6 6 6\nI'd rather score chance.",
    ],
    "undecided": ["keep 6 6 6?", "chance?", "score chance...", "I could keep 6 6 6.", "Maybe keep the 6s"],
    "ranges and arithmetic": [
        f"{verb} {dice}"
        for verb in ("keep", "reroll")
        for dice in [
            *("1-6", "1 - 6", "1\u20136", "1..6", "1 to 6", "1:6", "1~6", "1+6", "1/6", "1.6", "-1"),
            *("6x1", "6 x 1", "6\u00d71", "6*1", "6 * 1", "**6** * 1", "6 \\times 1", "[6]*1", "'6'*1"),
            *("6^1", "6\u00b9", "6\u2081", "6_1", "6_{1}", "6{1}", "6 (x1)", "6 twice", "1 6s"),
        ]
    ],
    "unclear dice": [
        "keep the pair",
        "keep the 6",
        "keep the 5s",
        "keep the 6s and the 5s",
        "keep three",
        "keep 1 dice",
        "reroll 1 die",
        "reroll 5",
        "reroll 1 1 1",
        "keep one six",
        "keep 1 1 6s",
        "keep dice 1 and 6",
        "keep all 6",
        "keep all but the 1s",
        "reroll all except the 6s",
        "keep none of the 1s",
        "keep the 6s, except one",
        "keep 6 6 6 and the pair",
        "keep the sixes (6 6)",
        "keep 6 6,",
        "Move: keep 6 6 ...",
        "Move: keep 6\n6\n6",
        "Move: keep 6 6 7",
        "keep 6 6 6\nand a 1",
    ],
    "unclear box": [
        "I will score four.",
        "score three sixes",
        "score a straight",
        "take the sixes",
        "Keep:\nsixes",
        "<keep>sixes</keep>",
        "<keep>\nsixes\n</keep>",
        "Action: keep\nCategory: sixes",
    ],
    "cut off": ['{"move": "keep 6 6', '{\n  "move": "keep 6', "\\boxed{keep 6 6"],
    "json": [
        '{"action": "reroll"}',
        '{"action": "roll", "dice": [1, 1, 6, 6, 6]}',
        '{"action": "keep", "dice": [6], "count": 3}',
        '{"action": "keep", "indices": [1]}',
        '{"action": "keep", "category": "sixes"}',
        '{"action": "keep", "dice": [true]}',
        '{"action": "keep", "dice": {"6": 1}}',
        '{"action": "keep 6", "dice": [6]}',
        '{"action": "reroll", "keep": [6, 6, 6]}',
        '{"action": 28}',
        '{"move": "keep 6", "move": "score chance"}',
        '{"move": "keep 6", "final_move": "score chance"}',
        '{"move": ["keep 6", "score chance"]}',
        '{"move": "keep 6\\nscore chance"}',
        '{"reasoning": "keep 6 6 6"}',
        '{"rejected":\n{"move": "keep 6 6 6"}}',
        '[\n{"move": "keep 6"},\n{"move": "score chance"}\n]',
        '[\n"keep 6",\n"score chance"]',
    ],
}


@pytest.mark.parametrize(
    ("dice", "reply", "move"),
    [
        ("11666", "I will keep 6 6 6.\nThe full house is safer.\nscore full_house", "score full_house"),
        ("12446", "[keep 4 4]", "keep 4 4"),
        ("12446", "$\\boxed{keep\\ 4\\ 4}$", "keep 4 4"),
        ("12446", "keep 4 4<|im_end|>", "keep 4 4"),
        ("12446", "reroll 1 2 6", "keep 4 4"),
        ("12446", "keep the 6", "keep 6"),
        ("12446", '{"action": "score", "category": "chance", "reasoning": "17 is fair"}', "score chance"),
    ],
)
def test_the_last_line_is_the_move(dice, reply, move):
    position = Position.of(Card.of(), dice)
    assert position.format_move(position.parse_move(reply)) == move


@pytest.mark.parametrize(
    ("dice", "reply"),
    [
        ("12346", "keep 1-4"),
        ("23455", "keep 2+3+4+5"),
        ("33466", "keep 6 (x2)"),
        ("11666", "Action: reroll\nDice: 1, 1"),
        ("11666", "Holding the sixes.\nAction: roll"),
    ],
)
def test_a_part_of_a_move_is_never_taken_for_the_whole(dice, reply):
    with pytest.raises(InputError):
        Position.of(Card.of(), dice).parse_move(reply)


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
        ("What a fine roll that is!", "does not end in one move"),
        ("keep 6 6 6\nNo, wait.", "does not end in one move"),
        ("<think>keep 6 6 6", "ends before its thinking does"),
        ("reroll 2", "no such dice"),
        ("keep 6 and reroll 1", "do not fit together"),
        ("I'll keep four sixes.", "the dice are 1 1 6 6 6"),
        ("I'll score two pairs.", "no box 'two pairs'"),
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


@given(st.data(), positions(), FRAMES, st.sampled_from([" ", " or ", ", ", ". ", " and ", "; ", " / "]))
def test_two_moves_on_the_last_line_are_never_read_as_one(data, position, frame, joint):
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
    "piece",
    [
        " ",
        "\n",
        "6",
        "6 ",
        ", ",
        "(",
        "<",
        ".",
        "i, ",
        "keep 6 ",
        "not ",
        "the ",
        "\u0301\u0316",
        "</s>",
        "```\n",
        "\n ",
    ],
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
    [
        "[" * 100_000,
        '{"move":' * 100_000 + '"keep 6"' + "}" * 100_000,
        '{"keep":' + "[" * 900 + "6" + "]" * 900 + "}",
        '{"keep":' + "6" * 100_000 + "}",
        '{"' + "my " * 100_000 + '": 1}',
        "keep " + "6 " * 100_000,
    ],
    ids=["brackets", "objects", "lists", "number", "key", "dice"],
)
def test_a_huge_or_deeply_nested_move_is_refused_quickly(reply):
    start = time.process_time()
    with pytest.raises(InputError):
        POSITION.parse_move(reply)
    assert time.process_time() - start < 1


@given(positions())
def test_a_move_is_read_as_the_table_words_it_for_players(position):
    for action in position.legal_actions():
        if (keep := dice_kept_by(position.rules, action, position.dice)) is not None:
            assert position.parse_move(keep_for_players(position.rules, keep)) == action


@pytest.mark.parametrize(
    "reply", ["Keep these:\n- sixes", "Action: keep\nDice:\nsixes", "Reroll the following dice:\nones"]
)
def test_the_name_of_a_face_below_other_text_is_not_taken_for_its_box(reply):
    with pytest.raises(ValueError, match="does not end in one move"):
        Position.of(Card.of(), "11666").parse_move(reply)
