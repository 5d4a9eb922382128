"""A sweep's results, best first, with 95% intervals."""

from itertools import count
from pathlib import Path
from statistics import fmean

from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.evaluation.statistics import Variance, interval, standard_error
from yahtzee_agents.training.sweeps.record import Record, RunRecord, Trial
from yahtzee_env.migrations import Fields


def ranking(record: Record, folder: Path) -> list[Fields]:
    """Each trial and its runs, as `yahtzee sweep` prints them in JSON."""
    key = record.plan.base.goal.figure.key
    return [
        {
            "trial": trial.number,
            "state": trial.state,
            "settings": trial.settings,
            **_score(key, trial.runs),
            "error": trial.error,
            "runs": [
                {"seed": run.seed, "run": str(trial.folder(folder, run)), **_score(key, [run])}
                for run in sorted(trial.runs, key=lambda run: -(run.score or 0))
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


def _score(key: str, runs: list[RunRecord]) -> Fields:
    """The runs' mean score, under this key, once all have finished. One run's interval covers dice alone."""
    names = (key, f"{key}_error", "interval", "interval_covers")
    scores = [run.score for run in runs if run.score is not None]
    if len(scores) < len(runs):
        return dict.fromkeys(names)
    mean = fmean(scores)
    if len(runs) == 1:
        error = runs[0].error or 0.0
        figures = mean, error, runs[0].interval or interval(mean, Variance(error**2)), "dice"
    else:
        spread = Variance.across_runs(scores)
        figures = mean, standard_error(spread), interval(mean, spread), "seeds"
    return dict(zip(names, figures, strict=True))
