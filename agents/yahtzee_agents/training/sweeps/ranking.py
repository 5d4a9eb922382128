"""A sweep's results, best first, with 95% intervals."""

from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, TypedDict

from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.evaluation.statistics import Variance, interval, standard_error
from yahtzee_agents.training.sweeps.record import Record, RunRecord, Trial


class Score(TypedDict):
    expected_score: float | None  # None unless complete
    expected_score_error: float | None  # a standard error
    interval: list[float] | None
    interval_covers: Literal["seeds", "dice"] | None  # one seed cannot show how much training varies


class RunResult(Score):
    seed: int
    run: str


class TrialResult(Score):
    trial: int
    state: str
    settings: dict[str, Any]
    error: str | None
    runs: list[RunResult]


def ranking(record: Record, folder: Path) -> list[TrialResult]:
    return [
        {
            "trial": trial.number,
            "state": trial.state,
            "settings": trial.settings,
            **_score(trial.runs),
            "error": trial.error,
            "runs": [
                {"seed": run.seed, "run": str(trial.folder(folder, run)), **_score([run])}
                for run in sorted(trial.runs, key=lambda run: -(run.expected_score or 0))
            ],
        }
        for trial in sorted(record.trials, key=_rank)
    ]


def best_config(record: Record) -> Config | None:
    """The best trial's config, once one is complete.

    It has a seed that the sweep did not use: the winner's own scores chose it, so they flatter it.
    """
    complete = [trial for trial in record.trials if trial.state == "complete"]
    seed = next(seed for seed in count() if seed not in record.plan.seeds)
    return record.config(min(complete, key=_rank), seed) if complete else None


def _rank(trial: Trial) -> tuple[int, float]:
    order = ("complete", "running", "pruned", "failed").index(trial.state)
    return order, -trial.score if trial.state == "complete" else trial.number


def _score(runs: list[RunRecord]) -> Score:
    scores = [run.expected_score for run in runs if run.expected_score is not None]
    if len(scores) < len(runs):
        return {
            "expected_score": None,
            "expected_score_error": None,
            "interval": None,
            "interval_covers": None,
        }
    mean = fmean(scores)
    several = len(runs) > 1
    dice = Variance((runs[0].expected_score_error or 0.0) ** 2)
    spread = Variance.across_runs(scores) if several else dice
    return {
        "expected_score": mean,
        "expected_score_error": standard_error(spread),
        "interval": interval(mean, spread),
        "interval_covers": "seeds" if several else "dice",
    }
