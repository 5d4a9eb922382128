"""A move in words. Every command, page and report names a move through these functions."""

from yahtzee_env.boxes import NUMBERS, Dice
from yahtzee_env.card import Card
from yahtzee_env.dice import spaced
from yahtzee_env.encoding.actions import box_filled_by, dice_kept_by
from yahtzee_env.rules import Rules, sheet

FAULT_WORDS = {
    "tried": "tried {attempt}, which the rules forbid",
    "another_roll": "another roll",
    "no_move": "gave no legal move",
}


def move_as_command(rules: Rules, dice: Dice, action: int) -> str:
    """A move as `Position.parse_move` reads it: `keep 6 6 6`, `keep none` or `score full_house`."""
    brief = move_in_brief(rules, dice, action)
    return f"score {brief}" if box_filled_by(rules, action) else brief


def move_in_brief(rules: Rules, dice: Dice, action: int) -> str:
    """A move for a narrow column: `keep 6 6 6`, `keep none` or `full_house`."""
    return box_filled_by(rules, action) or f"keep {spaced(dice_kept_by(rules, action, dice) or ()) or 'none'}"


def move_for_players(card: Card, dice: Dice, action: int) -> str:
    """A legal move as a player would say it: `Keep 6 6 6`, `Roll all five` or `25 in Full house`."""
    if box := box_filled_by(card.rules, action):
        return entry_in_box(card.rules, box, card.choices(dice)[box])
    return keep_for_players(card.rules, dice_kept_by(card.rules, action, dice) or ())


def keep_for_players(rules: Rules, keep: Dice) -> str:
    """The dice to keep, as a player would say it: `Keep 6 6 6` or `Roll all five`."""
    return f"Keep {spaced(keep)}" if keep else f"Roll {all_dice(rules)}"


def all_dice(rules: Rules) -> str:
    """Every die, as a player would say it: `all five`."""
    return "both" if rules.dice == 2 else f"all {NUMBERS[rules.dice]}"


def entry_in_box(rules: Rules, box: str, points: int) -> str:
    """A filled box as a player would say it: `25 in Full house`."""
    return f"{points} in {sheet(rules)[box].label}"


def fault_for_players(rules: Rules, tried: int | None) -> str:
    """Why an agent forfeited, to follow its name: `tried Chance, which the rules forbid`."""
    if tried is None:
        return FAULT_WORDS["no_move"]
    box = box_filled_by(rules, tried)
    return FAULT_WORDS["tried"].format(
        attempt=sheet(rules)[box].label if box else FAULT_WORDS["another_roll"]
    )
