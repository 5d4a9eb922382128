"""A comparison's statistics: each group's mean, and each pair's difference, with their intervals."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Literal, NotRequired, TypedDict, cast

import numpy as np

from yahtzee_agents.evaluation.groups import Groups, Member
from yahtzee_agents.evaluation.results import Evaluation, number
from yahtzee_agents.evaluation.statistics import Variance, interval, skewed_interval, standard_error
from yahtzee_env.goals import Figure
from yahtzee_env.solver.solution import Values


class Estimate(TypedDict):
    error: float  # a standard error
    interval: list[float]  # 95%
    interval_covers: Literal["seeds", "dice"]  # `seeds` covers the dice too


class Entry(Estimate):
    name: str
    expected_score: float
    members: list[Evaluation]  # with `agent` and `stored`, and without the figures of each game
    chance: NotRequired[float]  # with a target; errors, intervals and differences are then of this


class Difference(Estimate):
    name: str
    baseline: str
    difference: float
    paired: bool  # whether every agent on both sides played the same games


def entries_and_differences(groups: Groups, figure: Figure) -> tuple[list[Entry], list[Difference]]:
    """The results of groups whose members have all been played, by this figure."""

    def mean(name: str, key: str = figure.key) -> float:
        return float(np.mean([number(member.result, key) for member in groups[name]]))

    def estimate(signs: Mapping[str, int]) -> Estimate:
        """The error of a sum of groups' means, each with its sign.

        The runs' spread holds some of the dice's noise too, so this errs a little on the wide side.
        """
        runs = [[number(member.result, figure.key) for member in groups[name]] for name in signs]
        spreads = [Variance.across_runs(figures) for figures in runs if len(figures) > 1]
        by_seed: dict[int | None, list[tuple[float, Values]]] = {}
        for name, sign in signs.items():
            for member in groups[name]:
                given_up = np.array(member.result.get(figure.regrets_key))
                by_seed.setdefault(member.result["seed"], []).append((sign / len(groups[name]), given_up))
        parts = [*spreads, *(Variance.on_the_same_dice(one, 1 / figure.scale) for one in by_seed.values())]
        total = sum(sign * mean(name) for name, sign in signs.items())
        return {
            "error": standard_error(*parts),
            "interval": (interval if spreads else skewed_interval)(total, *parts),
            "interval_covers": "seeds" if spreads else "dice",
        }

    entries = [
        {"name": name, "expected_score": mean(name, "expected_score"), figure.key: mean(name)}
        | {**estimate({name: 1}), "members": [_in_brief(member, figure) for member in group]}
        for name, group in groups.items()
    ]
    differences: list[Difference] = [
        {
            "name": name,
            "baseline": baseline,
            "difference": mean(name) - mean(baseline),
            **estimate({name: 1, baseline: -1}),
            "paired": len({member.dice for member in groups[name] + groups[baseline]}) == 1,
        }
        for baseline, name in combinations(groups, 2)
    ]
    return cast(list[Entry], entries), differences


def best_first(entries: Iterable[Entry], figure: Figure) -> list[Entry]:
    return sorted(entries, key=lambda entry: -number(entry, figure.key))


def _in_brief(member: Member, figure: Figure) -> dict[str, object]:
    by_game = ("scores", "regrets", figure.regrets_key)
    kept = {key: value for key, value in member.result.items() if key not in by_game}
    return {"agent": member.name, "stored": member.agent is None, **kept}
