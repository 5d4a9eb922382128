"""Which settings to try next, and which trials to give up. Optuna decides both.

Its study is rebuilt from the record for each decision, so there is no second store to keep in step.
"""

from itertools import count, product

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import FrozenTrial, TrialState

from yahtzee_agents.training.sweeps.plan import Plan, Range
from yahtzee_agents.training.sweeps.record import Record, Trial

RANDOM_TRIALS = 5  # before the sampler has results enough to model
COMPLETE_TRIALS = 3  # before a median means anything
_STATES = {"running": TrialState.RUNNING, "complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED}


def next_settings(record: Record) -> dict[str, object]:
    """Settings that no trial has had: the next of a grid, if every combination is to be tried."""
    plan = record.plan
    tried = [trial.settings for trial in record.trials]
    if plan.trials == plan.combinations:
        grid = (dict(zip(plan.search, row, strict=True)) for row in product(*map(_all, plan.search.values())))
        return next(settings for settings in grid if settings not in tried)
    return next(s for attempt in count() if (s := _suggestion(record, attempt)) not in tried)


def should_prune(record: Record, trial: Trial) -> bool:
    """Whether to stop a trial: it is a third done, and its best score is under complete trials' median."""
    plan = record.plan
    if not plan.prune or trial.scores:
        return False
    pruner = optuna.pruners.MedianPruner(COMPLETE_TRIALS, n_warmup_steps=plan.base.validations // 3 + 1)
    return pruner.prune(_study(record), _frozen(plan, trial))


def _suggestion(record: Record, attempt: int) -> dict[str, object]:
    plan = record.plan
    seed = int(np.random.SeedSequence([*plan.seeds, len(record.trials), attempt]).generate_state(1)[0])
    # The sampler may keep asking for its favourite, so later attempts are random.
    sampler = (
        optuna.samplers.RandomSampler(seed)
        if attempt
        else optuna.samplers.TPESampler(n_startup_trials=RANDOM_TRIALS, seed=seed)
    )
    asked = _study(record, sampler).ask(_distributions(plan)).params
    return {key: c[asked[key]] if isinstance(c, list) else asked[key] for key, c in plan.search.items()}


def _study(record: Record, sampler: optuna.samplers.BaseSampler | None = None) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.add_trials(_frozen(record.plan, trial) for trial in record.trials)
    return study


def _frozen(plan: Plan, trial: Trial) -> FrozenTrial:
    settings = trial.settings
    return optuna.trial.create_trial(
        # A failed trial counts as pruned, since the sampler would learn nothing from it otherwise.
        state=_STATES.get(trial.state, TrialState.PRUNED),
        value=trial.score if trial.state == "complete" else None,
        params={
            k: c.index(settings[k]) if isinstance(c, list) else settings[k] for k, c in plan.search.items()
        },
        distributions=_distributions(plan),
        intermediate_values=trial.curve,
    )


def _distributions(plan: Plan) -> dict[str, BaseDistribution]:
    return {key: _distribution(choices) for key, choices in plan.search.items()}


def _distribution(choices: Range | list[object]) -> BaseDistribution:
    if isinstance(choices, list):  # by index, since Optuna takes no list of widths as a choice
        return CategoricalDistribution(range(len(choices)))
    if isinstance(choices.low, int):
        return IntDistribution(choices.low, int(choices.high), choices.log)
    return FloatDistribution(choices.low, choices.high, choices.log)


def _all(choices: Range | list[object]) -> list[object]:
    return choices if isinstance(choices, list) else list(range(int(choices.low), int(choices.high) + 1))
