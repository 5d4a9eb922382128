"""A training run from end to end: begun or resumed, stopped safely, and evaluated."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NotRequired

from yahtzee_agents import runs
from yahtzee_agents.checkpoints import CHECKPOINT, Checkpoint, Progress
from yahtzee_agents.config import Config
from yahtzee_agents.duels import Duel, duel
from yahtzee_agents.evaluation import DEFAULT_GAMES, evaluate
from yahtzee_agents.loading import load, weights_named
from yahtzee_agents.opponents import opponent_of, yardstick
from yahtzee_agents.ppo.algorithm import DivergedError
from yahtzee_agents.ppo.machine import require_machine
from yahtzee_agents.ppo.run import Run
from yahtzee_agents.recipes import as_yaml, read_config
from yahtzee_agents.results import Evaluation
from yahtzee_agents.starting import starting_weights, with_network_of
from yahtzee_agents.stopping import StopRequest
from yahtzee_agents.weights import BEST, LAST, Weights
from yahtzee_env.errors import InputError
from yahtzee_env.files import expanded, write_atomically

Report = Callable[[Progress], None]
MAY_CHANGE = ("threads", "device", "checkpoint_seconds", "evaluation_games")  # when a run is resumed


class Trained(Evaluation):
    """The evaluation of a run's best weights, on dice that did not choose them."""

    run: str
    steps: int
    steps_per_second: float  # validation included
    duel: NotRequired[Duel]  # if it had an opponent
    win_share: NotRequired[float]
    win_share_error: NotRequired[float | None]


def train(
    config: str | os.PathLike[str] = "default", out: str | os.PathLike[str] | None = None, **settings: Any
) -> Trained:
    """As `yahtzee train CONFIG --out OUT --set KEY=VALUE --json`, and returns what that prints."""
    name = os.fspath(config)
    return begin(read_config(name, settings.items()), expanded(out) if out else runs.default_folder(name))


def begin(config: Config, folder: Path, report: Report = lambda progress: None) -> Trained:
    """Train in a new folder. `report` is called after each update."""
    weights = starting_weights(config)
    require_machine(config := with_network_of(weights, config))
    opponent_of(config)  # so that a wrong name is refused before anything is written
    with runs.claimed(folder):
        write_atomically(folder / runs.CONFIG, as_yaml(config).encode())
        return _complete(config, folder, weights, report)


def resume(config: Config, folder: Path, report: Report = lambda progress: None) -> Trained:
    """Go on from the folder's checkpoint. A finished run is only evaluated."""
    require_machine(config)
    with runs.locked(folder):
        if not (folder / CHECKPOINT).exists():
            if (folder / BEST).exists() or (folder / LAST).exists():
                raise InputError(f"{folder} has no {CHECKPOINT}. {_start_from(folder)}")
            return _complete(config, folder, starting_weights(config), report)  # it was killed as it began
        checkpoint = Checkpoint.load(folder / CHECKPOINT)
        _require_same(config, checkpoint.config, folder)
        if checkpoint.progress.steps == config.total_steps:
            return _evaluated(config, folder, checkpoint.progress)
        return _complete(config, folder, checkpoint, report)


def _complete(config: Config, folder: Path, start: Checkpoint | Weights | None, report: Report) -> Trained:
    try:
        run = Run(config, folder, start)
        _train(run, report)
    except DivergedError as error:
        raise InputError(f"{error} {folder} keeps the last good checkpoint.") from None
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. "
            f"The last checkpoint is whole. Fix that, then use --resume {folder}"
        ) from None
    return _evaluated(config, folder, run.progress)


def _evaluated(config: Config, folder: Path, progress: Progress) -> Trained:
    agent, opponent, games = load(folder, config.rules), opponent_of(config), config.evaluation_games
    alone = evaluate(agent, min(games, DEFAULT_GAMES) if opponent else games, config.seed)
    speed = progress.steps / progress.seconds
    result: Trained = {"run": str(folder), "steps": progress.steps, "steps_per_second": speed, **alone}  # type: ignore[typeddict-item]
    if opponent:
        match = duel(agent, yardstick(opponent, weights_named(folder, config.rules)), games, config.seed)
        result["duel"], result["win_share"] = match, match["win_share"]
        result["win_share_error"] = match["win_share_error"]
    return result


def _train(run: Run, report: Report) -> None:
    with StopRequest() as request:
        while not (run.finished or request.stop):
            run.update()
            if not request.stop:  # the terminal may be gone
                report(run.progress)
        if request.stop:
            run.save()
            raise request.stop


def _require_same(config: Config, saved: Config, folder: Path) -> None:
    for key, value in saved.model_dump(exclude=set(MAY_CHANGE)).items():
        if getattr(config, key) != value:
            raise InputError(
                f"{folder} began with {key}: {value}, and cannot go on with {getattr(config, key)}. "
                f"Only {', '.join(MAY_CHANGE)} may change. {_start_from(folder)}"
            )


def _start_from(folder: Path) -> str:
    return f"A new run can take its weights: --set start_from={folder}"
