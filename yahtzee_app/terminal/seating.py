"""From the command's arguments to a table: a new one, or a saved one that they fit."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import typer
from rich.text import Text

from yahtzee_agents.configuration.references import is_reference
from yahtzee_agents.players.loading import UnknownAgentError, absolute_name, load_together
from yahtzee_agents.tabletop.agent_move import warm_up
from yahtzee_agents.tabletop.files import GAMES, GameFile
from yahtzee_agents.tabletop.names import JOINERS, agent_name, distinct, person_name
from yahtzee_agents.tabletop.saved import Saved, Seat
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.cli import phrases
from yahtzee_app.cli.agent_arguments import load_agents, running_agents
from yahtzee_app.cli.console import printable, spinner
from yahtzee_app.terminal.keyboard import ask
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.errors import InputError, whole_number
from yahtzee_env.rules import Rules
from yahtzee_env.solver.judges import solution_for
from yahtzee_env.solver.sizes import is_slow_to_solve
from yahtzee_env.winners import MAX_PLAYERS

HUMAN = "human"
OFFERS = 9
NO_JOINERS = dict.fromkeys(map(ord, JOINERS))  # terminals disagree on the width of what they join


class Request(NamedTuple):
    """The game that the command's arguments ask for. A field that they leave out is None or False."""

    seats: tuple[Seat, ...] | None = None
    rules: Rules | None = None
    real_dice: bool = False
    seed: int | None = None

    @classmethod
    def of(cls, seats: list[str] | None, rules: str | None, real_dice: bool, seed: int | None) -> "Request":
        return cls(
            _seats(seats) if seats else None,
            None if rules is None else Rules(rules),
            real_dice,
            None if seed is None else whole_number("seed", seed, 0),
        )

    def fits(self, table: Table) -> bool:
        """Whether this table is an unfinished game with all that was asked for."""
        sitting = tuple(seat.but(hinted=False, covered=False) for seat in table.seats)
        theirs = Request(sitting, table.game.rules, table.saved.real_dice, table.saved.seed)
        pairs = zip(self, theirs, Request(), strict=True)
        return not table.game.over and all(ours is unset or ours == other for ours, other, unset in pairs)

    def as_saved(self, seed: int, trust: bool = False) -> Saved:
        return Saved(
            rules=str(self.rules or _rules_for(self.seats or (), trust)),
            real_dice=self.real_dice,
            seed=seed if self.seed is None else self.seed,
            seats=self.seats or _seats([HUMAN]),
        )


def chosen(unfinished: Sequence[GameFile], new: GameFile, on_stderr: bool) -> GameFile:
    """The game that the player picks."""
    if not unfinished:
        return new
    keys = {str(number): game for number, game in enumerate(unfinished[:OFFERS], 1)}
    lines = [
        Text("Continue a game?", "bold"),
        Text(),
        *(Text.assemble("  ", (key, "bold cyan"), "  ", _described(game)) for key, game in keys.items()),
        Text.assemble("  ", ("n", "bold cyan"), "  New game"),
        Text(),
        Text("Enter continues game 1. q quits.", "dim"),
    ]
    answers = keys | dict.fromkeys(("enter", "y", "c"), unfinished[0]) | {"n": new}
    if (key := ask(lines, answers, on_stderr)) is None:
        raise typer.Exit
    return answers[key]


def require_safe(file: GameFile, folder: Path, trust: bool) -> None:
    """Refuse a game from outside the data folder whose agent is code, unless it is trusted."""
    if trust or file.table.game.over or file.path.resolve().parent == (folder / GAMES).resolve():
        return
    for seat in file.table.seats:
        if seat.agent and is_reference(seat.agent):
            raise InputError(f"{file.path} would run the code {seat.agent}. If you trust it, add --trust.")


def agents_of(table: Table, trust: bool) -> dict[str, BaseAgent]:
    """Load a table's agents and try each once, so that no error or long first move comes in mid-game."""
    names = list(dict.fromkeys(seat.agent for seat in table.seats if seat.agent))
    with running_agents(), spinner():
        try:
            agents = load_agents(names, table.saved.rules, trust, False, None, table.saved.target)
        except UnknownAgentError as error:
            if table.saved.throws:  # an agent of a game in progress is gone, and was not mistyped
                raise
            raise InputError(error, f" For a person, write {HUMAN}:NAME.") from None
        if is_slow_to_solve(table.game.rules):  # the coach and the review will need it
            solution_for(table.game.rules)
        for agent in agents:
            warm_up(agent, len(table.seats))
    return dict(zip(names, agents, strict=True))


def _rules_for(seats: Sequence[Seat], trust: bool) -> Rules:
    """`official`, unless a saved model needs its own card. One that cannot be loaded is reported later."""
    paths = [seat.agent for seat in seats if seat.agent and Path(seat.agent).is_absolute()]
    if models := [path for path in paths if not is_reference(path)]:
        with spinner(), suppress(InputError):
            return load_together(models, None, trust, sample=False, mask=None)[0].rules
    return Rules()


def _seats(arguments: Sequence[str]) -> tuple[Seat, ...]:
    seats: list[Seat] = []
    for text in arguments if any(map(_is_human, arguments)) else (HUMAN, *arguments):
        person = _is_human(text)
        name = (
            person_name(text.partition(":")[2].translate(NO_JOINERS))
            if person
            else agent_name(text, arguments)
        )
        name = distinct(name, (seat.name for seat in seats))
        seats.append(Seat(name=name, person=person, agent=None if person else absolute_name(text)))
    if len(seats) > MAX_PLAYERS:
        raise InputError(f"A table has up to {MAX_PLAYERS} seats, yours included, not {len(seats)}.")
    return tuple(seats)


def _is_human(argument: str) -> bool:
    return argument.partition(":")[0].strip().lower() == HUMAN


def _described(game: GameFile) -> str:
    table = game.table
    players = ", ".join(
        f"{s.name} {card.total}" for s, card in zip(table.seats, table.game.cards, strict=True)
    )
    when = table.saved.started.astimezone()
    turn = f"{table.game.turn + 1}/{len(table.game.rules.boxes)}"
    return printable(f"{when:%d %b %H:%M}  turn {turn}  {players}  ({phrases.rules_and_dice(table)})")
