"""A segment is the part of a run from one checkpoint to the next, which one worker trains.

Its files travel with it, so workers share no disk. It changes nothing until its result is stored, so one
that is lost can be done again, anywhere.
"""

import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from yahtzee_agents.configuration.recipes import as_yaml
from yahtzee_agents.configuration.run_files import BEST, CHECKPOINT, CONFIG, HOOKS, LOGS
from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.evaluation.statistics import Variance, skewed_interval
from yahtzee_agents.network.checkpoints import Checkpoint, Progress
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.plugins.hooks import Files, kept_files, kept_hooks, run_files_of
from yahtzee_agents.training import run_folder
from yahtzee_agents.training.warm_start import starting_weights
from yahtzee_env import __version__
from yahtzee_env.errors import InputError
from yahtzee_env.goals import Figure
from yahtzee_env.migrations import Fields


@dataclass(frozen=True)
class Segment:
    """All that a worker needs to train one segment."""

    config: Config
    files: Files
    weights: Weights | None  # of `start_from`, for the first segment
    version: str

    @classmethod
    def next_in(cls, folder: Path, config: Config) -> "Segment":
        """The next segment of the run in this folder, which is `trial-N/seed-S` in its sweep's."""
        files = {
            name: (folder / name).read_bytes() for name in (CHECKPOINT, BEST) if (folder / name).exists()
        }
        files |= kept_files(config.hooks(), folder.parents[1])
        # The logs' names alone, so that the new one is numbered after them.
        files |= {f"{LOGS}/{path.name}": b"" for path in sorted(folder.glob(f"{LOGS}/events.*"))[-1:]}
        return cls(config, files, None if CHECKPOINT in files else starting_weights(config), __version__)


class FinalScore(NamedTuple):
    """The goal's figure at a run's final evaluation, with its standard error and its 95% interval."""

    value: float
    error: float
    interval: list[float]

    @classmethod
    def of(cls, result: Fields, figure: Figure) -> "FinalScore":
        error = result[f"{figure.key}_error"] or 0.0
        regrets = result.get(figure.regrets_key)  # a duel has none
        dice = Variance(error**2)
        if regrets:
            dice = Variance.on_the_same_dice([(1, np.array(regrets))], 1 / figure.scale)
        return cls(result[figure.key], error, skewed_interval(result[figure.key], dice))


@dataclass(frozen=True)
class SegmentResult:
    """What a worker sends back."""

    files: Files  # those that changed
    progress: Progress
    final: FinalScore | None  # after the last segment

    def store(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        with run_folder.locked(folder):
            run_folder.write_files(folder, self.files)


def train_segment(segment: Segment) -> SegmentResult:
    """Train to the next checkpoint, in a temporary folder. This is what a worker does."""
    from yahtzee_agents.training.preflight import decided, require_machine  # the driver needs no torch
    from yahtzee_agents.training.tasks import task_for
    from yahtzee_agents.training.train import first_weights
    from yahtzee_agents.training.trainer import Trainer

    if segment.version != __version__:
        raise InputError(
            f"A worker has yahtzee-env {__version__}, not {segment.version}. Install the same everywhere."
        )
    require_machine(segment.config)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        run_folder.write_files(folder, segment.files)
        checkpoint = Checkpoint.load(folder / CHECKPOINT) if CHECKPOINT in segment.files else None
        config = decided(segment.config, checkpoint.config if checkpoint else None)
        run_folder.write_files(folder, {CONFIG: as_yaml(config).encode()})
        hooks = kept_hooks(config.hooks(), folder, True, checkpoint.hooks if checkpoint else {})
        run_files_of(hooks)
        is_first = checkpoint is None
        task = task_for(config, hooks)
        with Trainer(task, folder, checkpoint or segment.weights or first_weights(task, folder)) as trainer:
            saved = False
            while not (saved or trainer.finished):
                saved = trainer.update()
        final = (
            FinalScore.of(task.evaluate(folder, per_game=True), config.goal.figure)
            if trainer.finished
            else None
        )
        files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
    stored = {name: data for name, data in segment.files.items() if not (is_first and name.startswith(HOOKS))}
    changed = {name: data for name, data in files.items() if data != stored.get(name)}
    return SegmentResult(changed, trainer.progress, final)
