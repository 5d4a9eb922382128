"""The rules and the opponents, as the page presents them to players."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from yahtzee_agents.players.loading import BUILT_IN, pretrained_file
from yahtzee_agents.tabletop.names import MAX_NAME
from yahtzee_env.boxes import NUMBERS
from yahtzee_env.rules import Rules, sheet
from yahtzee_env.solver.sizes import has_many_cards
from yahtzee_env.winners import MAX_PLAYERS

View = dict[str, object]  # a JSON object


class Opponent(NamedTuple):
    name: str  # its id, as in commands
    label: str
    about: str
    level: int = 0  # the page lists a user's own agents first, and then ours from the easiest
    target: int | str | None = None  # the score that a user's own agent has learned to reach


OPPONENTS = (
    Opponent("ppo", "Hard", "learned, near perfect", 3),
    Opponent("optimal", "Perfect", "perfect for points", 5),
    Opponent("greedy", "Medium", "thinks only of this turn", 2),
    Opponent("random", "Easy", "moves at random", 1),
    Opponent("to-win", "Perfect rival", "plays to beat you", 6),
    Opponent("ppo-to-win", "Hard rival", "learned to win", 4),
    Opponent("to-target", "Perfect for a target", "plays to reach a score", 7),
)
RULES_LABELS = {
    "official": "Yahtzee",
    "free-joker": "Yahtzee, free joker",
    "no-joker": "Yahtzee, no joker",
    "mohtzee": "MohtZee",
    "mini": "Three boxes",
    "upper": "Upper section only",
}
JOKERS = {
    "forced": "Once {box} is filled, even with a zero, five alike must go in the upper box of its face. "
    "If that is filled, it must go in a lower box, for full points. "
    "If those are filled too, an upper box takes a zero.",
    "free": "Five alike may go in any open box. Once {box} and the upper box of its face are both filled, "
    "even with zeros, it scores full points in any lower box.",
    "none": "There is none. Once {box} is filled, the same dice score in other boxes as any dice do.",
}
LIMITS: View = {"max_name": MAX_NAME, "max_seats": MAX_PLAYERS}


@cache
def built_in_opponents(rules: Rules) -> tuple[Opponent, ...]:
    """The built-in agents that can play these rules."""
    able = [one for one in OPPONENTS if one.name in BUILT_IN or pretrained_file(one.name, rules)]
    return tuple(one for one in able if one.name != "to-win" or not has_many_cards(rules))


def offer(rules: Rules, opponents: Iterable[Opponent], targets: Iterable[int] = ()) -> View:
    """One choice of rules on the start page."""
    return card_of(rules) | {
        "agents": [one._asdict() for one in opponents],
        "targets": list(targets),
        "guide": _guide(rules),
    }


@cache
def card_of(rules: Rules) -> View:
    """What the page needs to draw a card."""
    label = RULES_LABELS.get(rules.preset, rules.preset.replace("-", " ").title())
    return {
        "name": str(rules),
        "label": label if str(rules) == rules.preset else f"{label}, house rules",
        "boxes": [{"name": box.name, "label": box.label, "face": box.face} for box in sheet(rules).values()],
        "dice": rules.dice,
        "rolls": rules.rolls,
        "upper_bonus": rules.upper_bonus,
        "upper_threshold": rules.upper_threshold,
        "yahtzee_bonus": rules.yahtzee_bonus,
    }


def _guide(rules: Rules) -> View:
    """How to play: a turn's steps, and what each box and bonus needs."""
    boxes = sheet(rules)
    steps = [f"Roll {NUMBERS[rules.dice]} dice."]
    if rules.rerolls:
        steps.append(f"Hold any of them and roll the rest, up to {NUMBERS[rules.rolls]} rolls in all.")
    steps.append("Put the dice in one open box. If they lack what it needs, it gets a zero.")
    steps.append("Each box is filled once. When the cards are full, the highest total wins.")
    extras = {}
    if rules.upper_bonus:
        upper = [box.label for box in boxes.values() if box.face]
        span = " to ".join(dict.fromkeys([upper[0], upper[-1]]))
        extras["Upper bonus"] = f"{rules.upper_bonus} points for {rules.upper_threshold} or more in {span}."
    if all_alike := boxes.get("yahtzee"):
        if rules.yahtzee_bonus:
            extras[f"{all_alike.label} bonus"] = (
                f"{rules.yahtzee_bonus} points for each five alike after one in {all_alike.label}."
            )
        extras["Joker"] = JOKERS[rules.joker].format(box=all_alike.label)
    return {
        "steps": steps,
        "boxes": [(box.label, box.description) for box in boxes.values()],
        "extras": list(extras.items()),
    }
