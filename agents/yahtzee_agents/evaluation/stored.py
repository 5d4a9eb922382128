"""Results that are on disk, and need no agent: a recorder's folder, or a log of moves."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import pydantic

from yahtzee_agents.configuration.run_files import RECORDING
from yahtzee_agents.evaluation.move_log import Replay, header_in
from yahtzee_agents.evaluation.rollouts import MAX_GAMES, play
from yahtzee_agents.evaluation.summary import Tally
from yahtzee_agents.players.loading import BUILT_IN, PRETRAINED
from yahtzee_env.encoding.seeding import Purpose, seed_key
from yahtzee_env.errors import InputError
from yahtzee_env.solver import solve
from yahtzee_env.support.files import expanded, write_atomically

FORMAT = 1


class Result(pydantic.BaseModel):
    """The keys of an evaluation that a comparison needs. A stored one keeps all the others too."""

    model_config = pydantic.ConfigDict(extra="allow", allow_inf_nan=False)

    rules: str
    seed: int
    games: int
    mode: str
    expected_score: float
    mean_score: float
    optimal_score: float
    illegal_moves: int
    regrets: list[float]
    warnings: list[str]
    target: int | None = None  # this and the rest are there if it was scored for a target
    chance: float | None = None
    optimal_chance: float | None = None
    chance_regrets: list[float] | None = None


class Recording(pydantic.BaseModel):
    """The contents of `run.json`."""

    format: int = FORMAT
    version: str
    rules: str
    seed: int | None  # of the training, where it is known
    config: dict[str, Any]
    steps: int = 0  # at the latest validation
    result: Result | None = None  # once the run has finished

    def _absent(self) -> set[str]:
        return set(Result.model_fields) - self.result.model_fields_set if self.result else set()

    def save(self, folder: Path) -> None:
        write_atomically(
            folder / RECORDING, self.model_dump_json(exclude={"result": self._absent()}).encode()
        )


def stored_result(name: Any, target: int | None) -> tuple[Result, int | None] | None:
    """The result that an agent's name means, if it means one, with its training seed where that is known."""
    if not isinstance(name, str | os.PathLike) or name in (*BUILT_IN, *PRETRAINED):
        return None
    path = expanded(name)
    if os.path.isfile(path / RECORDING):  # noqa: PTH113 (Path.is_file raises on a very long name)
        return _recorded(path / RECORDING)
    if os.path.isfile(path):  # noqa: PTH113
        with path.open("rb") as file:
            if header_in(file):
                file.seek(0)
                return _replayed(Replay(file), path, target), None
    return None


def _recorded(path: Path) -> tuple[Result, int | None]:
    try:
        data = json.loads(path.read_bytes())
        recording = None if data["format"] > FORMAT else Recording(**data)
    except (KeyError, TypeError, ValueError):
        raise InputError(f"{path} is damaged, or is not from a Recorder.") from None
    if recording is None:
        raise InputError(
            f"{path} has recording format {data['format']}, from a newer yahtzee-env. Upgrade it."
        )
    if (result := recording.result) is None:
        raise InputError(f"{path.parent} has no result: its run has not called finish.")
    regret = result.optimal_score - result.expected_score
    if len(result.regrets) != result.games or abs(sum(result.regrets) / result.games - regret) > 1e-6:
        raise InputError(f"{path} is damaged: its games do not add up to its score.")
    return result, recording.seed


def _replayed(replay: Replay, path: Path, target: int | None) -> Result:
    """Judge a log's finished games afresh. A game that was cut short is left out."""
    tally = Tally(replay, solve(replay.rules, target=target), per_game=True)
    with suppress(EOFError):
        tally.add_all(
            play(replay, tally.solution, MAX_GAMES, seed_key(replay.seed, Purpose.EVALUATION), at_once=1)
        )
    if tally.games < 2:
        raise InputError(f"{path} has fewer than two finished games, so it cannot be compared.")
    return Result.model_validate(tally.result(replay.seed))
