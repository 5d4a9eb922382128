"""What a language model is asked: the rules, the goal, the position and the form of a reply.

Scores are comparable only under one prompt. Any change to its text, here or in a box's description or
`Position.describe`, needs a new `PROMPT_VERSION`. It holds no advice, and nothing from the solver.
"""

from yahtzee_env.position import Position
from yahtzee_env.rules import Rules, sheet

PROMPT_VERSION = 2
QUOTED_LENGTH = 300  # the most characters of a bad reply, or of its problem, that a retry shows

GOAL = "You are playing a dice game of the Yahtzee family, alone. Your goal is the highest total score."
JOKERS = {
    "forced": (
        "Joker: once the yahtzee box is filled, with any score, five alike must go in the upper box of its "
        "face. If that is filled, it must go in an open lower box, and scores as if it had what the box "
        "needs. If those are all filled too, it goes in another upper box, for 0."
    ),
    "free": (
        "Joker: five alike may go in any open box. Once the yahtzee box and the upper box of its face are "
        "both filled, with any scores, it scores in a lower box as if it had what the box needs."
    ),
}


def prompt(position: Position) -> str:
    """The question that asks for a move in this position. It stands alone, without earlier questions."""
    sections = (
        GOAL,
        f"# Rules\n{_rules(position.rules)}",
        f"# Position\n{position.describe()}",
        f"# Your reply\n{_form(position)}",
    )
    return "\n\n".join(sections)


def retry_prompt(position: Position, reply: str, problem: str) -> str:
    """The whole prompt again, with the reply that gave no legal move, shortened, and why it failed."""
    lines = (
        "# Try again",
        f'Your last reply was: "{_shortened(reply)}"',
        f"It gave no legal move. {_shortened(problem)}",
        "Reply again, with your move alone on the last line.",
    )
    return prompt(position) + "\n\n" + "\n".join(lines)


def _rules(rules: Rules) -> str:
    boxes = sheet(rules)
    lines = [
        f"The game has {len(boxes)} turns. A turn begins with a roll of {rules.dice} six-sided dice.",
        f"Up to {rules.rerolls} times a turn, you may keep any of the dice and roll the others again. "
        "Dice that you kept before may be rolled too."
        if rules.rerolls
        else "The dice are never rolled again.",
        "You end the turn, after any roll, by scoring the dice in one open box. Each box is filled once. "
        "Dice that lack what the box needs score 0.",
        "The boxes, with what each needs and scores:",
        *(f"- {name}: {box.description or box.label}" for name, box in boxes.items()),
    ]
    upper = [name for name, box in boxes.items() if box.face]
    if upper and (rules.upper_bonus or rules.joker in JOKERS):
        lines.append(f"The upper boxes are {upper[0]} to {upper[-1]}. The others are the lower boxes.")
    if rules.upper_bonus:
        lines.append(
            f"Upper bonus: {rules.upper_bonus} points, once the upper boxes total "
            f"{rules.upper_threshold} or more."
        )
    if rules.yahtzee_bonus:
        lines.append(
            f"Yahtzee bonus: {rules.yahtzee_bonus} points each time that you score five alike, in any box, "
            "while the yahtzee box already holds more than 0."
        )
    if rules.joker in JOKERS:
        lines.append(JOKERS[rules.joker])
    elif "yahtzee" in boxes and rules.dice == 5:
        lines.append("There is no joker: five alike may go in any open box, and scores as any dice do.")
    return "\n".join(lines)


def _form(position: Position) -> str:
    lines = [
        "Each (+N) above is what that move adds to your total now, with any bonus.",
        "You may reason first. Only your last line is read, and it must be one move and nothing else:",
        "- score BOX, where BOX is one of the boxes in Moves above",
    ]
    if position.rolls_left:
        lines.append("- keep DICE, where DICE is the face of each die to keep, with spaces between")
        lines.append("- keep none, if you want to roll all the dice again")
    else:
        lines.append("No rolls are left, so you must score.")
    lines.append("What is your move?")
    return "\n".join(lines)


def _shortened(text: str) -> str:
    """Put text on one line, and leave out its middle if it is long."""
    line = " ".join(text.split())
    if len(line) <= QUOTED_LENGTH:
        return line
    half = QUOTED_LENGTH // 2
    return f"{line[:half]} [...] {line[-half:]}"
