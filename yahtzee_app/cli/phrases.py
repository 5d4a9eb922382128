"""The words that the terminal and the browser share."""

from yahtzee_agents.coach.hints import SLIGHT, Ending
from yahtzee_agents.coach.review import RECENT_GAMES, Form, Review
from yahtzee_agents.tabletop.table import Table
from yahtzee_env.boxes import Dice
from yahtzee_env.card import Card, possible_entries
from yahtzee_env.dice import N_HOLDS, kept
from yahtzee_env.drawing.scene import verdict
from yahtzee_env.position import spaced
from yahtzee_env.rules import Rules, sheet

FOR_POINTS = "The coach counts points. In a close finish, the way to win can differ."


def label(rules: Rules, box: str) -> str:
    return sheet(rules)[box].label


def move(card: Card, dice: Dice, action: int) -> str:
    if action < N_HOLDS:
        keep = kept(tuple(sorted(dice)), action)
        return f"Keep {spaced(keep)}" if keep else "Roll all five"
    box = card.rules.boxes[action - N_HOLDS]
    return f"{card.choices(dice)[box]} in {label(card.rules, box)}"


def percent(chance: float) -> str:
    """Only a certainty shows as 0% or 100%."""
    if 1e-9 < chance < 0.005 or 0.995 <= chance < 1 - 1e-9:
        return "<1%" if chance < 0.5 else ">99%"
    return f"{chance:.0%}"


def ending(rules: Rules, end: Ending) -> str:
    """A tilde marks a mean."""
    exact = not end.points or len(possible_entries(rules, end.box)) == 2  # nothing, or the box's fixed points
    return f"{label(rules, end.box)} ({'' if exact else '~'}{end.points:.0f})"


def loss(points: float) -> str:
    return "best" if not points else "as good" if points < SLIGHT else f"-{points:.1f}"


def last_box(table: Table) -> str | None:
    """The box that ended the last turn."""
    scored = next((throw for throw in reversed(table.saved.throws) if throw.box), None)
    if scored is None or scored.box is None:
        return None
    seat = (table.game.seat - 1) % len(table.seats)
    card, did = table.game.cards[seat], "broke a rule, and took" if scored.forfeit else "scored"
    return f"{table.seats[seat].name} {did} {card.filled[scored.box]} in {label(card.rules, scored.box)}."


def result(table: Table) -> str:
    totals = [card.total for card in table.game.cards]
    if len(totals) == 1:
        return f"Game over: {totals[0]} points"
    return verdict([seat.name for seat in table.seats], totals)


def mistake_count(review: Review, shown: int) -> str:
    count = len(review.mistakes)
    if not count:
        return f"No mistakes: no move gave up {SLIGHT} points or more."
    return f"The costliest {shown} of {count} mistakes" if count > shown else f"Mistakes: {count}"


def form(past: Form) -> str:
    if past.recent is None:
        return "Finish a game without hints, and your progress shows here."
    if len(past.games) == 1:
        return f"{past.recent:.1f} in your one game so far."
    lately = f"{past.recent:.1f} a game in your last {min(len(past.games), RECENT_GAMES)}"
    if past.earlier is None:
        return f"{lately}."
    return f"{lately}, against {past.earlier:.1f} in the {len(past.games) - RECENT_GAMES} before."
