"""The saved game: who sits where, and every throw. All else is derived by playing it again."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, StrictInt, ValidationError

from yahtzee_agents.tabletop.names import agent_name
from yahtzee_env.errors import InputError, quoted, require_known_format
from yahtzee_env.rules import MAX_DICE, Rules
from yahtzee_env.winners import MAX_PLAYERS

FORMAT = 3  # each format only adds fields to the one before, each with a default
MAX_BYTES = 1_000_000  # eight whole cards take under 30,000, or ten times that with probabilities
MOST_CORRECTIONS = 100  # that can be undone

# Within these years, every system can give the local time.
Moment = Annotated[
    AwareDatetime, Field(gt=datetime(1970, 1, 2, tzinfo=UTC), lt=datetime(3000, 1, 1, tzinfo=UTC))
]
Face = Annotated[StrictInt, Field(ge=1, le=6)]
Place = Annotated[StrictInt, Field(ge=0, lt=MAX_DICE)]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Action = Annotated[int, Field(ge=0)]
Count = Annotated[StrictInt, Field(ge=0)]
Probability = Annotated[float, Field(ge=0, le=1)]


class Frozen(BaseModel):
    """A record that cannot change, and that refuses unknown fields."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed."""
        return self.model_copy(update=changes)


class Seat(Frozen):
    name: Name
    person: bool = True
    agent: str | None = None  # what moves for this seat; for a person's, while they are away
    hinted: bool = False  # this person has asked the coach
    covered: bool = False  # an agent made some of this person's moves
    handed_by: Name | None = None  # who gave this person's seat to the agent

    @property
    def unaided(self) -> bool:
        """Whether a person made every move, without the coach."""
        return self.person and not self.hinted and not self.covered

    @property
    def player(self) -> str:
        """The name of whoever makes this seat's moves now, which may be a person's stand-in."""
        return agent_name(self.agent) if self.person and self.agent else self.name


class Throw(Frozen):
    """The dice as they lay after a roll, and then the places held or the box filled."""

    dice: tuple[Face, ...] = Field(min_length=2, max_length=MAX_DICE)
    held: tuple[Place, ...] = Field(default=(), max_length=MAX_DICE)
    box: str | None = None
    forfeit: bool = False  # the box stands for an agent's illegal move
    tried: Action | None = None  # that illegal move
    to_win: bool = False  # an agent that plays to win made the move
    by: Name | None = None  # who made the move, if not the seat's present name
    probabilities: dict[Action, Probability] | None = None  # a watched agent's, for each action that had any


class Correction(Frozen):
    """The throws that a correction replaced, so that it can be undone."""

    after: Count  # how many rolls and boxes the game had by then
    at: Count  # the index of the first of these throws
    throws: tuple[Throw, ...] = Field(min_length=1, max_length=2)


def rolls_and_boxes(throws: Iterable[Throw]) -> list[tuple[int, ...] | str]:
    """The steps that these throws took, in order: each roll's dice, and the name of each box filled."""
    return [step for throw in throws for step in (throw.dice, throw.box) if step]


class Saved(Frozen):
    """A whole game, as it is stored. docs/formats.md shows the JSON."""

    format: Annotated[Literal[1, 2, 3], AfterValidator(lambda read: FORMAT)] = 3
    rules: str
    started: Moment = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    real_dice: bool = False
    scores_only: bool = False  # people enter only each turn's final dice, so no move can be judged
    coach: bool = True  # whether the page offers it at a table of several people
    target: int | None = Field(default=None, ge=0, le=10**6)  # a score that a lone player is to reach
    seed: int | None = Field(default=None, ge=0)  # without one, the system's randomness rolls
    seats: tuple[Seat, ...] = Field(min_length=1, max_length=MAX_PLAYERS)
    throws: tuple[Throw, ...] = ()
    corrections: tuple[Correction, ...] = Field(default=(), max_length=MOST_CORRECTIONS)  # oldest first

    @property
    def over(self) -> bool:
        """Whether the throws fill every card. It counts them, and does not check that they are legal."""
        filled = sum(throw.box is not None for throw in self.throws)
        return filled == len(self.seats) * len(Rules(self.rules).boxes)

    def with_throws_at(self, index: int, throws: Sequence[Throw]) -> Self:
        """The game with these throws in place of as many others, from this index on."""
        return self.but(throws=(*self.throws[:index], *throws, *self.throws[index + len(throws) :]))

    def uncorrected(self) -> Self:
        """The game with its last correction taken back."""
        *earlier, last = self.corrections
        return self.with_throws_at(last.at, last.throws).but(corrections=tuple(earlier))

    def includes(self, other: Self) -> bool:
        """Whether this is the same game as another, played at least as far, and perhaps corrected since."""
        steps = rolls_and_boxes(other.throws)
        if self._start() == other._start() and rolls_and_boxes(self.throws)[: len(steps)] == steps:
            return True
        return bool(self.corrections) and self.uncorrected().includes(other)

    def _start(self) -> tuple[object, ...]:
        """What a game begins with and keeps. An agent's seat may be renamed, so it has no name here."""
        people = [seat.name if seat.person else None for seat in self.seats]
        return self.started, self.rules, self.seed, self.target, people

    def as_bytes(self) -> bytes:
        """JSON, with a line for each seat, throw and correction."""
        lists = {"seats": self.seats, "throws": self.throws, "corrections": self.corrections}
        fields = self.model_dump(mode="json", exclude=set(lists))
        lines = [f'"{key}": {json.dumps(value)}' for key, value in fields.items()]
        for key, items in lists.items():
            rows = ",".join(f"\n    {json.dumps(item.model_dump(exclude_defaults=True))}" for item in items)
            lines.append(f'"{key}": [{rows}\n  ]')
        return ("{\n  " + ",\n  ".join(lines) + "\n}\n").encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Read a saved game. An error's message is worded to follow the file's name: "is damaged..."."""
        if len(data) > MAX_BYTES:
            raise InputError(f"is over {MAX_BYTES:,} bytes, so it is no saved game")
        try:
            fields = json.loads(data, object_pairs_hook=_once_each)
        except json.JSONDecodeError as error:
            raise InputError(f"is damaged: its JSON breaks at line {error.lineno}") from None
        except InputError:
            raise
        except (ValueError, RecursionError):
            raise InputError("is damaged, or no saved game: it is not JSON text") from None
        if not isinstance(fields, dict) or not {"format", "started"} <= fields.keys():
            raise InputError('is no saved game: it lacks "format" or "started"')
        if isinstance(fields["format"], int):
            require_known_format("", fields["format"], FORMAT)
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def _once_each(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        if key in fields:
            raise InputError(f"is damaged: it gives {quoted(key)} twice")
        fields[key] = value
    return fields
