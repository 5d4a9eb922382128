"""`sweep.json`: a sweep's plan and all its results so far. With the runs' folders, it is the whole state."""

from pathlib import Path
from statistics import fmean
from typing import Literal, Self

from pydantic import AliasChoices, BaseModel, Field

from yahtzee_agents.configuration.recipes import validated
from yahtzee_agents.configuration.run_files import SWEEP
from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.plugins.hooks import digest_of_copies
from yahtzee_agents.storage import Stored
from yahtzee_agents.training.sweeps.plan import Plan
from yahtzee_env.errors import InputError
from yahtzee_env.migrations import Fields

BEST_CONFIG = "best.yaml"


class RunRecord(BaseModel):
    """One trial's run on one seed. A score is the goal's figure, which in format 1 is the expected score."""

    seed: int
    share: float = 0.0  # the share of its steps that is done
    curve: dict[int, float] = {}  # the score at each validation, counted from 1
    # These are from the final evaluation.
    score: float | None = Field(default=None, validation_alias=AliasChoices("score", "expected_score"))
    error: float | None = Field(default=None, validation_alias=AliasChoices("error", "expected_score_error"))
    interval: list[float] | None = None


class Trial(BaseModel):
    """One choice of settings, trained once on each seed."""

    number: int
    settings: Fields
    state: Literal["running", "complete", "pruned", "failed"] = "running"
    error: str | None = None
    runs: list[RunRecord]

    @property
    def curve(self) -> dict[int, float]:
        """The mean over the seeds, at the validations that all of them have reached."""
        shared = set.intersection(*(set(run.curve) for run in self.runs))
        return {at: fmean(run.curve[at] for run in self.runs) for at in sorted(shared)}

    @property
    def scores(self) -> list[float]:
        return [run.score for run in self.runs if run.score is not None]

    @property
    def score(self) -> float:
        """What a complete trial is ranked by: the mean of its runs' final scores."""
        return fmean(self.scores)

    def folder(self, sweep: Path, run: RunRecord) -> Path:
        return sweep / f"trial-{self.number}" / f"seed-{run.seed}"


class Record(Stored):
    """The contents of `sweep.json`."""

    kind = "from `yahtzee sweep`"
    format: int = 2
    plan: Plan
    hooks: str | None = None  # a hash of the folder's copies of them
    trials: list[Trial] = Field(default=[])

    def config(self, trial: Trial, seed: int) -> Config:
        return validated(self.plan.base.model_dump() | trial.settings | {"seed": seed})

    def save(self, folder: Path) -> None:
        self.write(folder / SWEEP, indent=1)

    @classmethod
    def load(cls, folder: Path) -> Self:
        record = cls.read(folder / SWEEP)
        if record.hooks not in (None, digest_of_copies(folder)):
            raise InputError(f"A copy of a hook in {folder} is damaged, or has been edited. Put it back.")
        return record
