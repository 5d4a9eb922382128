"""The file of `--log`: a header, then a move a line, in JSON Lines. No move in it is asked for again."""

import codecs
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock, Timeout

from yahtzee_agents.watching import judge
from yahtzee_env.base_agent import BaseAgent
from yahtzee_env.dice import N_HOLDS, REROLLS
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.luck import Draws
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import Rules
from yahtzee_env.solver import Solution
from yahtzee_env.states import Ints, Mask

FORMAT = 1
KIND = "yahtzee-env moves"
MAX_LINE = 100_000  # bytes


class LoggedAgent:
    """Plays one game at a time: the file's moves while they last, and then the agent's, which it adds."""

    def __init__(self, agent: BaseAgent, solution: Solution, seed: int, file: BinaryIO) -> None:
        self.rules, self._agent, self._solution, self._file = agent.rules, agent, solution, file
        self._game, self._line = -1, 0
        name = Path(agent.name).as_posix()
        header = {"kind": KIND, "format": FORMAT, "agent": name, "rules": str(self.rules), "seed": seed}
        self._begin(header | {"mode": agent.mode_name})

    def act(self, positions: Positions, mask: Mask, draws: Draws) -> Ints:
        position = positions[0]
        turn = len(self.rules.boxes) - len(position.open_boxes)
        self._game += (turn, position.rolls_left) == (0, REROLLS)
        where = {"game": self._game, "turn": turn + 1, **_described(position)}
        if (entry := self._read()) is None:
            action = int(self._agent.act(positions, mask, draws)[0])
            self._write(entry := where | {"action": action} | self._judged(position, action))
        legal = type(entry.get("action")) is int and 0 <= entry["action"] < N_HOLDS + len(self.rules.boxes)
        if not legal or any(entry.get(key) != value for key, value in where.items()):
            raise self._refusal(f"Line {self._line} does not follow from the moves before it")
        return np.array([entry["action"]])

    def _judged(self, position: Position, action: int) -> dict[str, Any]:
        ((played, best, regret),) = judge(self._solution, [position], [action])
        move, best_move = position.format_move(action), position.format_move(best)
        return {"move": move, "illegal": played != action, "best_move": best_move, "regret": regret}

    def _begin(self, ours: dict[str, Any]) -> None:
        if not self._file.read(1):
            self._write(ours)
            return
        self._file.seek(0)
        theirs = self._read(may_be_cut=False) or {}
        if theirs.get("kind") != KIND or not isinstance(theirs.get("format"), int):
            raise self._refusal("It is not a log of moves")
        if theirs["format"] > FORMAT:
            raise InputError(
                f"{self._file.name} has log format {theirs['format']}, from a newer yahtzee-env."
            )
        for key, value in ours.items():
            if theirs.get(key) != value and not (key == "rules" and Rules(theirs.get(key, "")) == self.rules):
                raise self._refusal(f"Its {key} is {quoted(theirs.get(key))}, not {quoted(value)}")

    def _read(self, may_be_cut: bool = True) -> dict[str, Any] | None:
        while raw := self._file.readline(MAX_LINE):
            self._line += 1
            if not (line := raw.removeprefix(codecs.BOM_UTF8).strip()):
                continue
            try:
                return dict(json.loads(line.decode()))
            except (TypeError, ValueError):
                if may_be_cut and not raw.endswith(b"\n") and len(raw) < MAX_LINE:  # by a kill or a full disk
                    self._file.truncate(self._file.tell() - len(raw))
                    return None
                raise self._refusal(f"Line {self._line} is not a JSON object in UTF-8") from None
        return None

    def _write(self, entry: dict[str, Any]) -> None:
        if size := self._file.seek(0, os.SEEK_END):
            self._file.seek(size - 1)
        gap = b"" if self._file.read(1) in (b"", b"\n") else b"\n"
        self._file.write(gap + json.dumps(entry).encode() + b"\n")
        self._file.flush()

    def _refusal(self, reason: str) -> InputError:
        return InputError(
            f"Cannot go on from {self._file.name}. {reason}. Fix that, or give --log a new file."
        )


@contextmanager
def logged(agent: BaseAgent, solution: Solution, seed: int, path: Path) -> Iterator[LoggedAgent]:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"--log needs a file in a folder that exists, not {path}.")
    try:
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=0), path.open("a+b") as file:
            file.seek(0)
            yield LoggedAgent(agent, solution, seed, file)
    except Timeout:
        raise InputError(f"Another process is writing {path}. Stop it, or wait until it ends.") from None


def _described(position: Position) -> dict[str, Any]:
    return {
        "rolls_left": position.rolls_left,
        "dice": list(position.dice),
        "open_boxes": list(position.open_boxes),
        "upper_total": position.upper_total,
        "yahtzee_bonus": position.yahtzee_bonus,
    }
