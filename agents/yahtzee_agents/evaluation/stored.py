"""Results that are on disk, and need no agent: a recorder's folder, or a log of moves."""

from contextlib import suppress
from pathlib import Path
from typing import Self

import pydantic

from yahtzee_agents.configuration.run_files import RECORDING
from yahtzee_agents.evaluation.move_log import Replay
from yahtzee_agents.evaluation.results import Evaluation
from yahtzee_agents.evaluation.rollouts import MAX_GAMES, play
from yahtzee_agents.evaluation.summary import Tally
from yahtzee_agents.storage import Stored, require_same_scoring
from yahtzee_env.encoding.seeding import Purpose, seed_key
from yahtzee_env.errors import InputError
from yahtzee_env.goals import POINTS, Goal, goal_of
from yahtzee_env.migrations import Fields
from yahtzee_env.rules import REGISTERED, Rules
from yahtzee_env.solver.judges import judge_for, solution_for


class Recording(Stored):
    """The contents of `run.json`."""

    kind = "from a Recorder"
    format: int = 2
    version: str
    rules: str
    scoring: str | None = None  # a hash of what the rules score
    seed: int | None  # of the training, where it is known
    config: Fields
    steps: int = 0  # at the latest validation
    result: Evaluation | None = None  # once the run has finished

    @pydantic.model_validator(mode="after")
    def _adds_up(self) -> Self:
        """Format 1 has no checksum, so its games must show that it is whole."""
        if result := self.result:
            regrets = result["regrets"]
            if not 2 <= len(regrets) == result["games"] or result["seed"] is None:
                raise ValueError
            if (
                not abs(result["optimal_score"] - sum(regrets) / len(regrets) - result["expected_score"])
                < 1e-6
            ):
                raise ValueError
        return self


def recorded_result(folder: Path, goal: Goal) -> tuple[Evaluation, Recording]:
    """The final result in a recorder's folder, which must have been scored for this goal."""
    recording = Recording.read(folder / RECORDING)
    if (result := recording.result) is None:
        raise InputError(f"{folder} has no result: its run has not called finish.")
    rules = Rules(result["rules"])
    scoring = recording.scoring
    if (
        rules.preset in REGISTERED
        and abs(solution_for(rules).expected_score - result["optimal_score"]) > 1e-6
    ):
        scoring = "other"  # which is all that format 1 shows of it
    require_same_scoring(folder, rules, scoring)
    if goal not in (POINTS, goal_of(result.get("target"))):
        raise InputError(
            f"{folder} was not scored for a target of {goal.target}. Give its Recorder that target."
        )
    return result, recording


def logged_result(path: Path, goal: Goal) -> Evaluation:
    """Judge a log's games afresh, up to the first that is unfinished."""
    with path.open("rb") as file:
        replay = Replay(file)
        if POINTS not in (goal, replay.goal) and goal != replay.goal:
            raise InputError(f"{path} was played for a target of {replay.goal.target}, not {goal.target}.")
        tally = Tally(replay, judge_for(replay.rules, goal), per_game=True)
        key = seed_key(replay.header.seed, Purpose.EVALUATION)
        with suppress(EOFError):
            tally.add_all(play(replay, tally.judge, MAX_GAMES, key, at_once=1))
    if tally.games < 2:
        raise InputError(f"{path} has fewer than two finished games, so it cannot be compared.")
    return tally.result(replay.header.seed)
