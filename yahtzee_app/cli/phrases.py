"""The words that the terminal and the browser share."""

from yahtzee_agents.coach.hints import Ending
from yahtzee_agents.coach.review import RECENT_GAMES, Form, Review
from yahtzee_agents.evaluation.judging import MISTAKE, is_mistake
from yahtzee_agents.tabletop.table import Table
from yahtzee_env.card import possible_entries
from yahtzee_env.drawing.scene import announce_winners
from yahtzee_env.rules import Rules, sheet
from yahtzee_env.wording import entry_in_box

FOR_POINTS = "The coach counts points. In a close finish, the way to win can differ."


def label(rules: Rules, box: str) -> str:
    return sheet(rules)[box].label


def percent(chance: float) -> str:
    """A chance as a whole percentage. Only a certainty shows as 0% or 100%."""
    if 1e-9 < chance < 0.005 or 0.995 <= chance < 1 - 1e-9:
        return "<1%" if chance < 0.5 else ">99%"
    return f"{chance:.0%}"


def ending(rules: Rules, end: Ending) -> str:
    """A way for a turn to end, like `Fours (~12)`. A tilde marks points that are a mean."""
    exact = not end.points or len(possible_entries(rules, end.box)) == 2  # nothing, or the box's fixed points
    return f"{label(rules, end.box)} ({'' if exact else '~'}{end.points:.0f})"


def regret(points: float) -> str:
    """How a move compares with the best: `best`, `as good`, or the points that it gives up."""
    if is_mistake(points):
        return f"-{points:.1f}"
    return "as good" if points else "best"


def rules_and_dice(table: Table) -> str:
    return f"{table.saved.rules}, real dice" if table.saved.real_dice else table.saved.rules


def last_box(table: Table) -> str | None:
    """A sentence on the box that ended the last turn, if there has been one."""
    scored = next((throw for throw in reversed(table.saved.throws) if throw.box), None)
    if scored is None or scored.box is None:
        return None
    seat = (table.game.seat - 1) % len(table.seats)
    card = table.game.cards[seat]
    did = "broke a rule, and took" if scored.forfeit else "scored"
    return f"{table.seats[seat].name} {did} {entry_in_box(card.rules, scored.box, card.filled[scored.box])}."


def result(table: Table) -> str:
    """How a finished game came out."""
    totals = [card.total for card in table.game.cards]
    if len(totals) == 1:
        return f"Game over: {totals[0]} points"
    return announce_winners([seat.name for seat in table.seats], totals)


def mistake_count(review: Review, shown: int) -> str:
    """The heading of a list of mistakes that has up to `shown` of them."""
    count = len(review.mistakes)
    if not count:
        return f"No mistakes: no move gave up {MISTAKE} points or more."
    return f"The costliest {shown} of {count} mistakes" if count > shown else f"Mistakes: {count}"


def form(past: Form) -> str:
    """A sentence on the points that a player has given up in their latest games."""
    if past.recent is None:
        return "Finish a game without hints, and your progress shows here."
    if len(past.games) == 1:
        return f"{past.recent:.1f} in your one game so far."
    lately = f"{past.recent:.1f} a game in your last {min(len(past.games), RECENT_GAMES)}"
    if past.earlier is None:
        return f"{lately}."
    return f"{lately}, against {past.earlier:.1f} in the {len(past.games) - RECENT_GAMES} before."
