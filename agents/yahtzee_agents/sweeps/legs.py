"""A leg is a run from one checkpoint to the next. Its files travel with it, so workers share no disk.

A leg changes nothing until its result is stored, so one that is lost can be done again, anywhere.
"""

import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from yahtzee_agents import runs
from yahtzee_agents.checkpoints import CHECKPOINT, Checkpoint, Progress
from yahtzee_agents.config import Config
from yahtzee_agents.evaluation import evaluate
from yahtzee_agents.recipes import as_yaml
from yahtzee_agents.results import Evaluation
from yahtzee_agents.starting import starting_weights
from yahtzee_agents.weights import BEST, Weights
from yahtzee_env.errors import InputError
from yahtzee_env.files import write_atomically

Files = dict[str, bytes]  # by their paths in the run folder


@dataclass(frozen=True)
class Leg:
    config: Config
    files: Files
    weights: Weights | None  # of `start_from`, for the first leg
    version: str

    @classmethod
    def next_in(cls, folder: Path, config: Config) -> "Leg":
        files = {
            name: (folder / name).read_bytes() for name in (CHECKPOINT, BEST) if (folder / name).exists()
        }
        # The logs' names alone, so that the new one is numbered after them.
        files |= {
            f"{runs.LOGS}/{path.name}": b"" for path in sorted(folder.glob(f"{runs.LOGS}/events.*"))[-1:]
        }
        return cls(
            config, files, None if CHECKPOINT in files else starting_weights(config), version("yahtzee-env")
        )


@dataclass(frozen=True)
class Finish:
    files: Files  # those that changed
    progress: Progress
    evaluation: Evaluation | None  # after the last leg

    def store(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        with runs.locked(folder):
            _write(folder, self.files)


def train_leg(leg: Leg) -> Finish:
    """What a worker does."""
    from yahtzee_agents.ppo.machine import require_machine  # the driver itself needs no torch
    from yahtzee_agents.ppo.run import Run

    if leg.version != (mine := version("yahtzee-env")):
        raise InputError(f"A worker has yahtzee-env {mine}, not {leg.version}. Install the same everywhere.")
    require_machine(config := leg.config)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _write(folder, {runs.CONFIG: as_yaml(config).encode()} | leg.files)
        run = Run(
            config, folder, Checkpoint.load(folder / CHECKPOINT) if CHECKPOINT in leg.files else leg.weights
        )
        while not run.finished and not run.update():
            pass
        result = (
            evaluate(folder, config.evaluation_games, config.seed, config.rules) if run.finished else None
        )
        files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
    return Finish(
        {name: data for name, data in files.items() if data != leg.files.get(name)}, run.progress, result
    )


def _write(folder: Path, files: Files) -> None:
    """The checkpoint goes last, as in any run."""
    (folder / runs.LOGS).mkdir(exist_ok=True)
    for name in sorted(files, key=lambda name: name == CHECKPOINT):
        write_atomically(folder / name, files[name])
