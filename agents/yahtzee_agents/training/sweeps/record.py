"""`sweep.json`: a sweep's plan and all its results so far. With the runs' folders, it is the whole state."""

import json
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from pydantic import BaseModel

from yahtzee_agents.configuration.recipes import validated
from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.training.sweeps.plan import Plan
from yahtzee_env.errors import InputError
from yahtzee_env.support.files import write_atomically

FORMAT = 1
RECORD = "sweep.json"
BEST_CONFIG = "best.yaml"


class RunRecord(BaseModel):
    """One trial's run on one seed."""

    seed: int
    share: float = 0.0  # the share of its steps that is done
    curve: dict[int, float] = {}  # the expected score at each validation, counted from 1
    expected_score: float | None = None  # at the final evaluation
    expected_score_error: float | None = None


class Trial(BaseModel):
    """One choice of settings, trained once on each seed."""

    number: int
    settings: dict[str, Any]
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
        return [run.expected_score for run in self.runs if run.expected_score is not None]

    @property
    def score(self) -> float:
        """What a complete trial is ranked by: the mean of its runs' final scores."""
        return fmean(self.scores)

    def folder(self, sweep: Path, run: RunRecord) -> Path:
        return sweep / f"trial-{self.number}" / f"seed-{run.seed}"


class Record(BaseModel):
    """The contents of `sweep.json`."""

    format: int = FORMAT
    plan: Plan
    trials: list[Trial] = []

    def config(self, trial: Trial, seed: int) -> Config:
        return validated(self.plan.base.model_dump() | trial.settings | {"seed": seed})

    def save(self, folder: Path) -> None:
        write_atomically(folder / RECORD, self.model_dump_json(indent=1).encode())

    @classmethod
    def load(cls, folder: Path) -> "Record":
        path = folder / RECORD
        try:
            data = json.loads(path.read_bytes())
            if data["format"] <= FORMAT:
                return cls(**data)
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path} is damaged, or is not from `yahtzee sweep`.") from None
        raise InputError(f"{path} has sweep format {data['format']}, from a newer yahtzee-env. Upgrade it.")
