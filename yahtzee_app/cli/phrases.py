"""The words that the terminal and the browser share.

The offline page fills in the same `WORDS`, so a sentence is written only here.
"""

from yahtzee_agents.coach.hints import Ending
from yahtzee_agents.coach.review import RECENT_GAMES, Form, Review
from yahtzee_agents.evaluation.judging import MISTAKE, is_mistake
from yahtzee_agents.tabletop.table import Table
from yahtzee_env.card import possible_entries
from yahtzee_env.drawing.scene import announce_winners
from yahtzee_env.rules import Rules, sheet
from yahtzee_env.wording import FAULT_WORDS, entry_in_box, fault_for_players

FOR_POINTS = "The coach counts points. In a close finish, the way to win can differ."
NOT_JUDGED = "This game keeps only the score, so no move is judged."
HALF_UP = 1e-9  # makes an exact half round up, as it does in a browser
WORDS = FAULT_WORDS | {
    "best": "best",
    "as_good": "as good",
    "ending": "{label} ({points})",
    "scored": "{name} scored {entry}.",
    "forfeited": "{name} {fault}, and took {entry}.",
    "all_alike": "{label}!",
    "yahtzee_bonus": "{label} bonus: +{points}!",
    "upper_bonus": "Upper bonus: +{points}!",
    "game_over": "Game over: {total} points",
    "target_reached": "{total} points: {target} is reached",
    "target_missed": "{total} points: short of {target}",
    "no_mistakes": f"No mistakes: no move gave up {MISTAKE} points or more.",
    "no_mistakes_in_chance": f"No mistakes: no move lowered the chance by {MISTAKE}% or more.",
    "no_mistakes_in_either": "No mistakes, by points or by the last turn's chance to win.",
    "departures": "Departures from the best move: {count}",
    "plays_to_win": "This agent plays to win, which can be worth giving up points for.",
    "some_mistakes": "The costliest {shown} of {count} mistakes",
    "mistakes": "Mistakes: {count}",
    "no_form": "Finish a game without hints, and your progress shows here.",
    "first_form": "{recent} in your one game so far.",
    "form": "{recent} a game in your last {games}.",
    "form_against": "{recent} a game in your last {games}, against {earlier} in the {before} before.",
}


def label(rules: Rules, box: str) -> str:
    return sheet(rules)[box].label


def percent(chance: float, digits: int = 0) -> str:
    """A chance as a percentage. Only a certainty shows as 0% or 100%."""
    least = 10**-digits
    if 1e-9 < min(chance, 1 - chance) < least / 200:
        return f"<{least}%" if chance < 0.5 else f">{100 - least}%"
    return f"{100 * chance + HALF_UP:.{digits}f}%"


def ending(rules: Rules, end: Ending) -> str:
    """A way for a turn to end, like `Fours (~12)`. A tilde marks points that are a mean."""
    exact = not end.points or len(possible_entries(rules, end.box)) == 2  # nothing, or the box's fixed points
    points = f"{'' if exact else '~'}{end.points + HALF_UP:.0f}"
    return WORDS["ending"].format(label=label(rules, end.box), points=points)


def regret(loss: float, is_best: bool = True, unit: str = "") -> str:
    """How a move compares with the best: `best`, `as good`, or what it gives up."""
    if is_mistake(loss):
        return f"-{loss + HALF_UP:.1f}{unit}"
    return WORDS["best" if is_best and not loss else "as_good"]


def rules_and_dice(table: Table) -> str:
    return f"{table.saved.rules}, real dice" if table.saved.real_dice else table.saved.rules


def last_box(table: Table) -> str | None:
    """The news of the box that ended the last turn, with any bonus that it earned."""
    scored = table.last_scored
    if scored is None or scored.box is None:
        return None
    rules = table.game.rules
    seat = table.game.seat - 1
    news = WORDS["forfeited" if scored.forfeit else "scored"].format(
        name=scored.by or table.seats[seat].name,
        fault=fault_for_players(rules, scored.tried),
        entry=entry_in_box(rules, scored.box, table.game.cards[seat].filled[scored.box]),
    )
    return " ".join([news, *moments(table)])


def moments(table: Table) -> list[str]:
    """What there is to cheer in the box that ended the last turn: five alike, and each kind of bonus."""
    scored = table.last_scored
    if scored is None or scored.box is None:
        return []
    card = table.game.cards[table.game.seat - 1]
    rules = card.rules
    box = sheet(rules)[scored.box]
    entry = card.filled[box.name]
    found = []
    if box.name == "yahtzee" and entry:
        found.append(WORDS["all_alike"].format(label=box.label))
    elif card.bonus_active and len(set(scored.dice)) == 1:
        found.append(WORDS["yahtzee_bonus"].format(label=label(rules, "yahtzee"), points=rules.yahtzee_bonus))
    if box.face and card.upper_bonus and card.upper_total - entry < rules.upper_threshold:
        found.append(WORDS["upper_bonus"].format(points=card.upper_bonus))
    return found


def result(table: Table) -> str:
    """How a finished game came out."""
    totals = [card.total for card in table.game.cards]
    if len(totals) > 1:
        return announce_winners([seat.name for seat in table.seats], totals)
    if (target := table.saved.target) is None:
        return WORDS["game_over"].format(total=totals[0])
    return WORDS["target_reached" if totals[0] >= target else "target_missed"].format(
        total=totals[0], target=target
    )


def mistake_count(review: Review, shown: int) -> str:
    """The heading of a list of mistakes that has up to `shown` of them."""
    if not (count := len(review.mistakes)):
        by_chance = {move.chance_regret is not None for move in review.moves}
        if len(by_chance) > 1:
            return WORDS["no_mistakes_in_either"]
        return WORDS["no_mistakes_in_chance" if any(by_chance) else "no_mistakes"]
    return WORDS["some_mistakes" if count > shown else "mistakes"].format(shown=shown, count=count)


def form(past: Form) -> str:
    """A sentence on the points that a player has given up in their latest games."""
    if past.recent is None:
        return WORDS["no_form"]
    kind = "first_form" if len(past.games) == 1 else "form" if past.earlier is None else "form_against"
    return WORDS[kind].format(
        recent=f"{past.recent:.1f}",
        games=min(len(past.games), RECENT_GAMES),
        earlier=f"{past.earlier or 0:.1f}",
        before=len(past.games) - RECENT_GAMES,
    )
