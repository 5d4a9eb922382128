"""What `play` prints when it ends: the cards and the coach's review."""

from collections.abc import Sequence

from rich.padding import Padding
from rich.text import Text

from yahtzee_agents.coach.review import Form, Review, form, reviews
from yahtzee_agents.tabletop.files import GameFile
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.cli import phrases
from yahtzee_app.cli.console import as_argument, console, say
from yahtzee_app.terminal.screen import card_lines, why
from yahtzee_env.dice import spaced
from yahtzee_env.wording import move_for_players

MISTAKES = 5
BAR = 30  # characters, for the worst game


def show(file: GameFile, past: Sequence[Table]) -> None:
    table = file.table
    screen = console()
    screen.print(Text("\n").join(card_lines(table, range(len(table.seats)), screen.width)), soft_wrap=True)
    say()
    say(phrases.result(table), "bold")
    for seat, review in zip(table.seats, reviews(table), strict=False):
        say()
        say(
            f"{seat.name}: {review.score} = {review.optimum:.1f} for perfect play "
            f"{'-' if review.luck < 0 else '+'} {abs(review.luck):.1f} luck - {review.given_up:.1f} given up",
            "bold" if seat.person else None,
        )
        if list(players := review.by_player()) != [seat.name]:
            say(", ".join(f"{name} gave up {own.given_up:.1f}" for name, own in players.items()) + ".")
        if seat.person:
            _show_mistakes(review)
            _show_form(form(seat.name, table, past), seat.unaided)
    say()
    if table.saved.scores_only:
        say(phrases.NOT_JUDGED, "dim")
        return
    if len(table.seats) > 1:
        say(phrases.FOR_POINTS, "dim")
    say(f"To see it again: yahtzee watch --replay {as_argument(file.path)}", "dim")


def as_json(file: GameFile) -> dict[str, object]:
    table = file.table
    over = file.table.game.over
    judged = reviews(table) if over else []
    return {
        "rules": table.saved.rules,
        "seed": table.saved.seed,
        "games": int(over),
        "file": str(file.path) if file.written else None,
        "players": [seat.name for seat in table.seats],
        "scores": [card.total for card in table.game.cards],
        "winners": table.game.winners,
        "regrets": [review.given_up for review in judged] or None,
        "luck": [review.luck for review in judged] or None,
    }


def _show_mistakes(review: Review) -> None:
    say(phrases.mistake_count(review, MISTAKES))
    for move, played, best in review.explained(MISTAKES):
        card = move.card
        dice = move.position.dice
        when = f"Turn {len(card.filled) + 1}, roll {card.rules.rolls - move.position.rolls_left}"
        say(f"{-move.regret:6.1f}  {when}: {spaced(dice)}", "bold red")
        for mark, hint, style in (("Yours", played, "yellow"), ("Best", best, "green")):
            text = Text.assemble(
                (f"{mark}: {move_for_players(card, dice, hint.action)}. ", style), why(card, hint)
            )
            console().print(Padding.indent(text, 8))


def _show_form(past: Form, counted: bool) -> None:
    note = "" if counted else " This game had help."
    say(f"Points given up without hints: {phrases.form(past)}{note}")
    if len(past.games) > 1:
        block = "#" if console().options.ascii_only else "█"
        worst = max(*past.games, 1)
        for lost in past.games[-10:]:
            say(f"{lost:6.1f}  {block * round(BAR * lost / worst)}", "cyan")
