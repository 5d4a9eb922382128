"""An evaluation's log of moves, so that a slow or costly agent is never asked for a move twice.

The file is JSON Lines: a header, and then a line for each move.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock, Timeout

from yahtzee_agents.evaluation.judging import Verdicts
from yahtzee_agents.players.fingerprint import digest, reachable_digest
from yahtzee_agents.players.text import TextAgent
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.actions import FORFEIT, action_layout
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask
from yahtzee_env.errors import Argument, InputError, quoted, whole_number
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import Rules
from yahtzee_env.solver import Solution

FORMAT = 1
KIND = "yahtzee-env moves"
MAX_HEADER = 100_000  # bytes
Entry = dict[str, Any]


class Replay(BaseAgent):
    """Plays the moves that are in a log, one game at a time."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.header = self._read_header()
        super().__init__(Rules(self.header.get("rules", "")))
        self.name = str(self.header.get("agent"))
        self.seed = whole_number(f"The seed in {file.name}", self.header.get("seed"), 0)
        self.logged_moves = 0  # that have been played from the file
        self._is_mixed = False
        self._game = -1  # the number of the game in progress
        self._line = 1  # the number of the last line read
        if self.header.get("replies"):
            self.unreadable_replies = 0

    @property
    def mode_name(self) -> str:
        return str(self.header.get("mode"))

    def warnings(self) -> list[str]:
        found = [str(warning) for warning in self.header.get("warnings", [])]
        if self._is_mixed:
            found.append(
                "Its agent's variables changed while it was written, so it may mix two agents' moves."
            )
        return found

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        return np.array([self._action_of(self._read(), self._place_of(positions[0]))])

    def _place_of(self, position: Position) -> Entry:
        """The fields of a line that say where its move was made."""
        turn = len(self.rules.boxes) - len(position.open_boxes)
        if turn == 0 and position.rolls_left == self.rules.rerolls:
            self._game += 1
        return {
            "game": self._game,
            "turn": turn + 1,
            "rolls_left": position.rolls_left,
            "dice": list(position.dice),
            "open_boxes": list(position.open_boxes),
            "upper_total": position.upper_total,
            "yahtzee_bonus": position.yahtzee_bonus,
        }

    def _action_of(self, entry: Entry | None, place: Entry) -> int:
        if entry is None:
            raise EOFError
        action = entry.get("action")
        unreadable = entry.get("unreadable_replies", 0)
        known = type(action) is type(unreadable) is int and FORFEIT <= action < action_layout(self.rules).size
        if not known or any(entry.get(key) != value for key, value in place.items()):
            raise self._refusal(f"Line {self._line} does not follow from the moves before it")
        self._is_mixed |= "variables" in entry
        if self.header.get("replies"):
            self.unreadable_replies += unreadable
        return int(entry["action"])

    def _read_header(self) -> Entry:
        header = header_in(self._file)
        if header is None:
            raise self._refusal("Line 1 is not the header of a log of moves, in JSON and UTF-8")
        if header["format"] > FORMAT:
            raise InputError(
                f"{self._file.name} has log format {header['format']}, from a newer yahtzee-env."
            )
        return header

    def _read(self) -> Entry | None:
        """The next line's object, or None at the end. A last line that was cut short is dropped."""
        while raw := self._file.readline():
            self._line += 1
            try:
                if line := raw.decode("utf-8-sig").strip():
                    entry = dict(json.loads(line))
                    self.logged_moves += 1
                    return entry
            except (TypeError, ValueError):
                if raw.endswith(b"\n"):
                    raise self._refusal(f"Line {self._line} is not a JSON object in UTF-8") from None
                if self._file.writable():  # it was cut by a kill or a full disk
                    self._file.truncate(self._file.tell() - len(raw))
        return None

    def _refusal(self, reason: str) -> InputError:
        return InputError(f"Cannot read {self._file.name}. {reason}.")


class LoggedAgent(Replay):
    """Plays the file's moves while they last, and then the agent's, which it adds."""

    def __init__(self, agent: BaseAgent, solution: Solution, seed: int, file: BinaryIO) -> None:
        self._agent = agent
        self._solution = solution
        self._file = file
        self._ours = _header_for(agent, seed)
        if not file.read(1):
            self._write(self._ours)
        file.seek(0)
        super().__init__(file)
        self._require_same_agent()

    def act(self, positions: Positions, mask: Mask, draws: Draws) -> Ints:
        place = self._place_of(positions[0])
        if (entry := self._read()) is None:
            unreadable_before = getattr(self._agent, "unreadable_replies", 0)
            action = int(self._agent.act(positions, mask, draws)[0])
            entry = place | self._judged(positions[0], action)
            if isinstance(self._agent, TextAgent):
                entry["replies"] = self._agent.replies
                entry["unreadable_replies"] = self._agent.unreadable_replies - unreadable_before
            if self.header.get("variables") != self._ours["variables"]:
                entry["variables"] = self._ours["variables"]
            self._write(entry)
        return np.array([self._action_of(entry, place)])

    def warnings(self) -> list[str]:
        """What the log cannot vouch for, if any of its moves were used."""
        if not self.logged_moves:
            return []
        used = f"{self.logged_moves:,} moves came from {self._file.name}"
        if "digest" not in self.header:
            return [f"{used}, which has no digest of its agent. They may be another's of the same name."]
        if self._is_mixed or self.header.get("variables") != self._ours["variables"]:
            return [
                f"{used}, and the agent's variables have changed since. If they affect play, use a new log."
            ]
        return []

    def _judged(self, position: Position, action: int) -> Entry:
        verdicts = Verdicts(self._solution, [position], [action])
        return {
            "action": action,
            "move": None if action == FORFEIT else position.format_move(action),
            "illegal": bool(verdicts.played[0] != action),
            "best_move": position.format_move(verdicts.best_actions()[0]),
            "regret": float(verdicts.regrets[0]),
        }

    def _require_same_agent(self) -> None:
        theirs = self.header | {
            "rules": str(self._agent.rules if self.rules == self._agent.rules else self.rules)
        }
        for key in ("agent", "rules", "seed", "mode", "target"):
            if theirs.get(key) != self._ours[key]:
                raise self._refusal(f"Its {key} is {quoted(theirs.get(key))}, not {quoted(self._ours[key])}")
        if theirs.get("digest", self._ours["digest"]) != self._ours["digest"]:
            raise InputError(
                f"{self._file.name} has the moves of an agent with other weights or code. Give ",
                Argument("log"),
                ' a new file. If the change cannot affect any move, delete "digest" from its first line.',
            )

    def _write(self, entry: Entry) -> None:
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
def logged(agent: BaseAgent, solution: Solution, seed: int, path: Path) -> Iterator[LoggedAgent]:
    """The agent with this file as its log, which no other process may write meanwhile."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(Argument("log"), f" needs a file in a folder that exists, not {path}.")
    try:
        with _locked(path), path.open("a+b") as file:
            file.seek(0)
            yield LoggedAgent(agent, solution, seed, file)
    except Timeout:
        raise InputError(f"Another process is writing {path}. Stop it, or wait until it ends.") from None
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Fix that, and the same evaluation goes on from there."
        ) from None


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    lock_file = path.with_name(f".{path.name}.lock")
    with FileLock(lock_file, timeout=0):
        try:
            yield
        finally:
            with suppress(OSError):  # on Windows, the release removes it
                lock_file.unlink()


def header_in(file: BinaryIO) -> Entry | None:
    """Read a log's first line. Returns None if the file is no log."""
    with suppress(AttributeError, ValueError):
        lines = (file.readline(MAX_HEADER).decode("utf-8-sig").strip() for _ in range(10))
        header: Entry = json.loads(next(filter(None, lines), ""))
        if header.get("kind") == KIND and isinstance(header.get("format"), int):
            return header
    return None


def _header_for(agent: BaseAgent, seed: int) -> Entry:
    return {
        "kind": KIND,
        "format": FORMAT,
        "agent": Path(agent.name).as_posix(),
        "rules": str(agent.rules),
        "seed": seed,
        "mode": agent.mode_name,
        "target": agent.target,
        "digest": digest(agent),
        "variables": reachable_digest(agent.users_object()),
        "replies": isinstance(agent, TextAgent),
        "warnings": agent.warnings(),
    }
