"""The two ways to a new table: a choice of seats and rules, or a saved game."""

import secrets
from typing import Annotated

from pydantic import Field, StrictBool, StrictInt

from yahtzee_agents.tabletop.names import distinct, person_name
from yahtzee_agents.tabletop.saved import Frozen, Saved, Seat
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.cli import phrases
from yahtzee_app.web.agents.roster import Roster
from yahtzee_app.web.tables.room import Kind, Room, table_id
from yahtzee_env.errors import InputError
from yahtzee_env.rules import Rules
from yahtzee_env.winners import MAX_PLAYERS

SEEDS = 10**6  # a watch's own seed is below this, so that it is easy to note down
Seed = Annotated[StrictInt, Field(ge=0, lt=2**53)]  # what a browser's numbers hold exactly


class NewSeat(Frozen):
    name: str = ""
    agent: str | None = None

    def seat(self, roster: Roster, rules: Rules, target: int | None = None) -> Seat:
        if self.agent is None:
            return Seat(name=person_name(self.name))
        agent = roster.checked(self.agent, rules, target)
        return Seat(name=person_name(self.name) if self.name else agent, person=False, agent=agent)


class NewTable(Frozen):
    """A request for a new table."""

    kind: Kind = "local"
    seats: list[NewSeat] = Field(min_length=1, max_length=MAX_PLAYERS)
    rules: str | None = None
    real_dice: StrictBool = False
    scores_only: StrictBool = False
    coach: StrictBool = False
    seed: Seed | None = None
    target: StrictInt | None = None
    key: str = Field(default_factory=secrets.token_hex)  # a repeat with the same key makes no second table

    def room(self, browser: str, roster: Roster) -> Room:
        rules = roster.rules_named(self.rules)
        seats = list[Seat]()
        for new in self.seats:
            seat = new.seat(roster, rules, self.target)
            seats.append(seat.but(name=distinct(seat.name, (other.name for other in seats))))
        people = sum(seat.person for seat in seats)
        if not {"local": people > 0, "online": people == 1, "watch": people == 0}[self.kind]:
            raise InputError("A game needs a person, an online table starts with one, and a watch has none.")
        if self.real_dice and self.kind != "local":
            raise InputError("Real dice are for a game on one device. Elsewhere the server rolls.")
        if self.scores_only and not self.real_dice:
            raise InputError("scores_only is for real dice.")
        if self.seed is not None and self.kind != "watch":
            raise InputError("body.seed: Only a watch takes a seed.")
        if self.target is not None and self.kind == "online":
            raise InputError("A target is for playing alone.")
        _require_target(roster, rules, self.target)
        saved = Saved(
            rules=str(rules),
            real_dice=self.real_dice,
            scores_only=self.scores_only,
            coach=self.coach,
            target=self.target,
            seed=secrets.randbelow(SEEDS) if self.kind == "watch" and self.seed is None else self.seed,
            seats=tuple(seats),
        )
        return _room(table_id(browser, self.key), self.kind, browser, Table(saved))


def room_of_saved_game(data: bytes, watch: bool, browser: str, roster: Roster) -> Room:
    """A table with a copy of a saved game, to play on or to watch. One without people is always watched."""
    try:
        saved = Saved.from_bytes(data)
    except InputError as error:
        raise InputError(f"That file {str(error).rstrip('.')}.") from None
    rules = Rules(saved.rules)
    if rules not in roster.all_rules:
        raise InputError(f"That game is under {rules}. To open it, start the server with --rules {rules}")
    _require_target(roster, rules, saved.target)
    if watch and saved.scores_only:
        raise InputError(phrases.NOT_JUDGED)
    try:
        table = Table(saved.but(rules=str(rules)))
    except InputError as error:
        raise InputError(f"That file is damaged. {error}") from None
    kind: Kind = "watch" if watch or not any(seat.person for seat in saved.seats) else "local"
    return _room(table_id(secrets.token_hex()), kind, browser, table)


def _require_target(roster: Roster, rules: Rules, target: int | None) -> None:
    if target is not None and target not in roster.targets_under(rules):
        raise InputError(f"For that target, start the server with --rules {rules} --target {target}")


def _room(name: str, kind: Kind, browser: str, table: Table) -> Room:
    return Room(
        id=name,
        kind=kind,
        host=browser,
        owners=tuple(browser if seat.person and kind != "watch" else None for seat in table.seats),
        waiting=kind == "online",
        step=0,
        table=table,
    )
