"""An evaluation's log of moves, so that a slow or costly agent is never asked for a move twice.

The file is JSON Lines: a header, and then a line for each move.
Each game's lines are in order, and those of games that were played side by side are mixed.
"""

import json
import os
from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal, cast

import numpy as np
import pydantic

from yahtzee_agents.evaluation.judging import better_actions
from yahtzee_agents.evaluation.rollouts import NO_MOVE
from yahtzee_agents.players.loading import identity_of
from yahtzee_agents.players.text import AskingAgent
from yahtzee_agents.storage import require_same_scoring, scoring_of
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.actions import FORFEIT
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask, after_forfeits
from yahtzee_env.encoding.tables import tables
from yahtzee_env.errors import Argument, InputError, quoted, require_known_format
from yahtzee_env.goals import POINTS, goal_of
from yahtzee_env.migrations import Fields
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.solver.judges import judge_for
from yahtzee_env.support.files import locked

FORMAT = 1


class Header(pydantic.BaseModel):
    """A log's first line."""

    kind: Literal["yahtzee-env moves"]
    format: int
    agent: str
    rules: str
    seed: int = pydantic.Field(ge=0)
    mode: str
    target: int | str | None = None
    scoring: str | None = None  # a hash of what the rules score
    digest: str | None = None  # a hash of the agent's files and weights
    replies: bool = False  # whether the agent answers in words
    warnings: list[str] = []

    @classmethod
    def of(cls, agent: BaseAgent, seed: int) -> "Header":
        return cls(
            kind="yahtzee-env moves",
            format=FORMAT,
            agent=Path(agent.name).as_posix(),
            rules=str(agent.rules),
            seed=seed,
            mode=agent.mode_name,
            target=agent.goal.target,
            scoring=scoring_of(agent.rules),
            digest=identity_of(agent),
            replies=agent.unreadable_replies is not None,
            warnings=agent.warnings(),
        )


class Replay(BaseAgent):
    """Plays the moves that are in a log. It must be given the games in order, one batch after another."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._line = 0  # the number of the last line read
        self._games = range(0)  # the numbers of the games in progress
        self._read_ahead: defaultdict[int, deque[tuple[int, Fields]]] = defaultdict(deque)  # by game
        self.header = self._read_header()
        super().__init__(Rules(self.header.rules))
        require_same_scoring(file.name, self.rules, self.header.scoring)
        self.name = self.header.agent
        self.goal = goal_of(self.header.target)
        self.unreadable_replies = 0 if self.header.replies else None

    @property
    def mode_name(self) -> str:
        return self.header.mode

    def warnings(self) -> list[str]:
        return list(self.header.warnings)

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        actions = self._logged_actions(self._places_of(positions))
        if NO_MOVE in actions:
            raise EOFError
        return actions

    def _places_of(self, positions: Positions) -> list[Fields]:
        """For each position, the fields of a line that say where its move was made."""
        turns = tables(self.rules).turn[positions.states.open].tolist()
        if turns[0] == 0 and positions[0].rolls_left == self.rules.rerolls:
            self._games = range(self._games.stop, self._games.stop + len(positions))
        return [
            {
                "game": self._games[slot],
                "turn": turn + 1,
                "rolls_left": position.rolls_left,
                "dice": list(position.dice),
                "open_boxes": list(position.open_boxes),
                "upper_total": position.upper_total,
                "yahtzee_bonus": position.yahtzee_bonus,
            }
            for position, slot, turn in zip(positions, cast(Ints, positions.slots), turns, strict=True)
        ]

    def _logged_actions(self, places: list[Fields]) -> Ints:
        """The action in each game's next line, or NO_MOVE where the file has no more of that game."""
        actions = np.full(len(places), NO_MOVE)
        for row, place in enumerate(places):
            lines = self._read_ahead[place["game"]]
            while not lines and (entry := self._read()) is not None:
                if type(entry.get("game")) is not int or entry["game"] < self._games.start:
                    raise self._out_of_place(self._line)
                self._read_ahead[entry["game"]].append((self._line, entry))
            if lines:
                actions[row] = self._action_of(*lines.popleft(), place)
            if not lines:
                del self._read_ahead[place["game"]]
        return actions

    def _action_of(self, line: int, entry: Fields, place: Fields) -> int:
        action = entry.get("action", "")
        unreadable = entry.get("unreadable_replies", 0)
        known = type(action) is type(unreadable) is int and FORFEIT <= action < self.rules.n_actions
        if not known or any(entry.get(key) != value for key, value in place.items()):
            raise self._out_of_place(line)
        if self.unreadable_replies is not None:
            self.unreadable_replies += unreadable
        return int(action)

    def _out_of_place(self, line: int) -> InputError:
        return self._refusal(f"Line {line} does not follow from the moves before it")

    def _read_header(self) -> Header:
        try:
            fields = self._read(may_be_cut=False) or {}
            require_known_format(self._file.name, fields["format"], FORMAT)
            return Header.model_validate(fields)
        except (KeyError, TypeError, pydantic.ValidationError):
            raise self._refusal("Line 1 is not the whole header of a log of moves") from None

    def _read(self, may_be_cut: bool = True) -> Fields | None:
        """The next line's object, or None at the end. A last line that a kill cut short is dropped."""
        while raw := self._file.readline():
            self._line += 1
            try:
                if line := raw.decode("utf-8-sig").strip():
                    return {**json.loads(line)}
            except (RecursionError, TypeError, ValueError):
                if raw.endswith(b"\n") or not may_be_cut:
                    raise self._refusal(
                        f"Line {self._line} is not a JSON object in UTF-8, as in a log of moves"
                    ) from None
                if self._file.writable():
                    self._file.truncate(self._file.tell() - len(raw))
        return None

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"Cannot read {self._file.name}. {reason}.")


class LoggedAgent(Replay):
    """Plays the file's moves while they last, and then the agent's, which it adds."""

    def __init__(self, agent: BaseAgent, seed: int, file: BinaryIO, resume: bool) -> None:
        self._agent = agent
        self._file = file
        self.logged_moves = 0  # that have been played from the file
        self._last_logged = range(0)  # the latest games in which any move came from the file
        ours = Header.of(agent, seed)
        if file.read(1):
            file.seek(0)
            super().__init__(file)
            if self._read() is not None:
                self._require_same_agent(ours, resume)
            else:  # it has no moves to lose
                file.truncate(0)
        if not file.seek(0, os.SEEK_END):
            self._write(ours.model_dump())
        file.seek(0)
        super().__init__(file)

    def act(self, positions: Positions, mask: Mask, draws: Draws) -> Ints:
        places = self._places_of(positions)
        actions = self._logged_actions(places)
        new = np.flatnonzero(actions == NO_MOVE)
        self.logged_moves += len(actions) - len(new)
        if len(new) < len(actions):
            self._last_logged = self._games
        if len(new):
            asked = positions if len(new) == len(actions) else positions.take(new)
            chosen = self._agent.act(asked, mask[new], draws[new])
            if self._agent.memory is not None and self._last_logged == self._games:
                raise self._refusal(
                    f"This agent remembers, so it must play game {self._games.start} again from its start, "
                    "and the log still has lines of that game"
                )
            for row, fields in zip(new, self._described(asked, chosen), strict=True):
                self._write(entry := places[row] | fields)
                actions[row] = self._action_of(self._line, entry, places[row])
        return actions

    def _described(self, positions: Positions, actions: Ints) -> Iterator[Fields]:
        """For each of the agent's latest moves, the fields of its line that say what it was and cost."""
        played = after_forfeits(self.rules, positions.states, actions)
        assessed = judge_for(self.rules, POINTS).assess(positions)
        best = better_actions(assessed, positions, played)
        regrets = assessed.regrets(played)
        for row, (position, action) in enumerate(zip(positions, actions.tolist(), strict=True)):
            fields = {
                "action": action,
                "move": None if action == FORFEIT else position.format_move(action),
                "illegal": bool(played[row] != action),
                "best_move": position.format_move(best[row]),
                "regret": float(regrets[row]),
            }
            if isinstance(self._agent, AskingAgent):
                fields["replies"] = replies = self._agent.replies[row]
                fields["unreadable_replies"] = len(replies) - (action != FORFEIT)
            yield fields

    def _require_same_agent(self, ours: Header, resume: bool) -> None:
        theirs = self.header.model_copy(
            update={"rules": ours.rules} if self.rules == self._agent.rules else {}
        )
        for key in ("agent", "rules", "seed", "mode", "target"):
            if getattr(theirs, key) != getattr(ours, key):
                raise self._refusal(
                    f"Its {key} is {quoted(getattr(theirs, key))}, not {quoted(getattr(ours, key))}"
                )
        if theirs.digest and ours.digest and theirs.digest != ours.digest:
            raise InputError(
                f"{self._file.name} has the moves of an agent with other weights or code. Give ",
                Argument("log"),
                ' a new file. If the change cannot affect any move, delete "digest" from its first line.',
            )
        if not resume:
            raise InputError(
                f"{self._file.name} has moves already. If they are this very agent's, add ",
                Argument("resume", True),
                ". If not, give ",
                Argument("log"),
                " a new file.",
            )

    def _write(self, entry: Fields) -> None:
        if size := self._file.seek(0, os.SEEK_END):
            self._file.seek(size - 1)
        gap = b"" if self._file.read(1) in (b"", b"\n") else b"\n"
        self._file.write(gap + json.dumps(entry).encode() + b"\n")
        self._file.flush()

    def _refusal(self, reason: str) -> InputError:
        return InputError(
            f"Cannot go on from {self._file.name}. {reason}. Fix that, or give ",
            Argument("log"),
            " a new file.",
        )


@contextmanager
def logged(agent: BaseAgent, seed: int, path: Path, resume: bool) -> Iterator[LoggedAgent]:
    """The agent with this file as its log, which no other process may write meanwhile."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(Argument("log"), f" needs a file in a folder that exists, not {path}.")
    try:
        with locked(path), path.open("a+b") as file:
            file.seek(0)
            yield LoggedAgent(agent, seed, file, resume)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Fix that, then go on with ",
            Argument("resume", True),
            ".",
        ) from None
