"""Agents side by side on the same dice, alone or as groups of runs."""

import glob
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import combinations
from typing import Literal, TypedDict

import numpy as np

from yahtzee_agents.evaluation import evaluation_games
from yahtzee_agents.intervals import Variance, error_of, interval
from yahtzee_agents.playing import MAX_GAMES
from yahtzee_agents.results import Evaluation
from yahtzee_agents.tally import Tally
from yahtzee_env.base_agent import BaseAgent
from yahtzee_env.errors import InputError, quoted, whole_number
from yahtzee_env.files import expanded
from yahtzee_env.solver.solution import Values, solve

MAX_AGENTS = 200


class Estimate(TypedDict):
    error: float  # a standard error
    interval: list[float]  # 95%
    interval_covers: Literal["seeds", "dice"]  # `seeds` covers the dice too


class Member(TypedDict):
    agent: str
    mode: str
    expected_score: float
    mean_score: float
    illegal_moves: float


class Entry(Estimate):
    name: str
    expected_score: float
    members: list[Member]


class Difference(Estimate):
    name: str
    baseline: str
    difference: float


class Comparison(TypedDict):
    rules: str
    seed: int
    games: int
    optimal_score: float
    agents: list[Entry]  # in the order given
    differences: list[Difference]  # each entry less each earlier one
    warnings: list[str]


def read_groups(arguments: Iterable[str]) -> dict[str, list[str]]:
    """Each entry's agents. `NAME=PATTERN` is a group, and the same name again adds to it."""
    groups: dict[str, list[str]] = {}
    for argument in arguments:
        name, equals, pattern = argument.partition("=")
        if not equals or os.path.lexists(
            expanded(argument.partition(".py:")[0] + ".py" * (".py:" in argument))
        ):
            name = pattern = argument
        if not (name.strip() and pattern.strip()):
            raise InputError(f"Write a group like mine=runs/mine-*, not {quoted(argument)}.")
        for agent in _matches(pattern.strip()):
            if any(_identity(agent) == _identity(other) for other in groups.setdefault(name.strip(), [])):
                raise InputError(f"{agent} is in {quoted(name)} twice. Give it once, or name each: a={agent}")
            groups[name.strip()].append(agent)
    if (count := sum(map(len, groups.values()))) > MAX_AGENTS:
        raise InputError(f"That is {count:,} agents. Compare up to {MAX_AGENTS}.")
    return groups


def compare(
    groups: Mapping[str, Sequence[BaseAgent]], games: int, seed: int, progress: Callable[[float], None]
) -> Comparison:
    games, seed = whole_number("games", games, 2, MAX_GAMES), whole_number("seed", seed, 0)
    agents = [agent for group in groups.values() for agent in group]
    results, covariance = _play_paired(agents, games, seed, progress)
    scores = np.array([result["expected_score"] for result in results])
    owners = np.array([name for name, group in groups.items() for _ in group], object)
    shares = {name: (owners == name) / len(group) for name, group in groups.items()}

    def estimate(weights: Values, *names: str) -> Estimate:
        """The runs' spread holds some of the dice's noise too, so this errs a little on the wide side."""
        spreads = [runs for name in names if len(runs := scores[owners == name]) > 1]
        parts = [Variance(runs.var(ddof=1) / len(runs), len(runs) - 1) for runs in spreads]
        parts.append(Variance(max(float(weights @ covariance @ weights), 0), games - 1))
        return {
            "error": error_of(*parts),
            "interval": interval(float(weights @ scores), *parts),
            "interval_covers": "seeds" if spreads else "dice",
        }

    entries: list[Entry] = []
    for name, share in shares.items():
        members = [_member(agents[i], results[i]) for i in np.flatnonzero(share)]
        entries.append(
            {
                "name": name,
                "expected_score": float(share @ scores),
                **estimate(share, name),
                "members": members,
            }
        )
    differences: list[Difference] = []
    for baseline, name in combinations(groups, 2):
        weights = shares[name] - shares[baseline]
        differences.append(
            {
                "name": name,
                "baseline": baseline,
                "difference": float(weights @ scores),
                **estimate(weights, name, baseline),
            }
        )
    return {
        "rules": results[0]["rules"],
        "seed": seed,
        "games": games,
        "optimal_score": results[0]["optimal_score"],
        "agents": entries,
        "differences": differences,
        "warnings": _warnings(groups, agents, results),
    }


def _play_paired(
    agents: Sequence[BaseAgent], games: int, seed: int, progress: Callable[[float], None]
) -> tuple[list[Evaluation], Values]:
    """Each agent's results, and the covariance of their expected scores."""
    solution = solve(agents[0].rules)
    tallies, products = [Tally(agent, solution) for agent in agents], np.zeros((len(agents), len(agents)))
    sums, streams = (
        np.zeros(len(agents)),
        [evaluation_games(agent, solution, games, seed) for agent in agents],
    )
    while tallies[0].games < games:
        rows = []
        for agent, tally, stream in zip(agents, tallies, streams, strict=True):
            try:
                tally.add(chunk := next(stream))
            except InputError as error:
                raise InputError(f"{agent.name}: {error}") from error
            rows.append(chunk.regrets.sum(axis=(1, 2)))
            progress(sum(tally.games for tally in tallies) / (games * len(agents)))
        regrets = np.array(rows)
        sums, products = sums + regrets.sum(axis=1), products + regrets @ regrets.T
    covariance = (products - np.outer(sums, sums) / games) / (games - 1) / games
    return [tally.result(seed) for tally in tallies], covariance


def _member(agent: BaseAgent, result: Evaluation) -> Member:
    return {
        "agent": agent.name,
        "mode": result["mode"],
        "expected_score": result["expected_score"],
        "mean_score": result["mean_score"],
        "illegal_moves": result["illegal_moves"],
    }


def _warnings(
    groups: Mapping[str, Sequence[BaseAgent]], agents: Sequence[BaseAgent], results: Sequence[Evaluation]
) -> list[str]:
    warnings = [
        text if all(text in other["warnings"] for other in results) else f"{agent.name}: {text}"
        for agent, result in zip(agents, results, strict=True)
        for text in result["warnings"]
    ]
    for name, group in groups.items():
        seeds = [seed for agent in group if (seed := getattr(agent, "training_seed", None)) is not None]
        if len(set(seeds)) < len(seeds):
            warnings.append(f"Runs in {name} share a training seed, so its interval may be too narrow.")
    return list(dict.fromkeys(warnings))


def _matches(pattern: str) -> list[str]:
    """A pattern's paths. In `agents/*.py:name`, each file gives its `name`."""
    if os.path.lexists(expanded(pattern)) or not set(pattern) & set("*?["):
        return [pattern]
    files, ending, name = pattern.partition(".py:")
    found = sorted(glob.glob(os.fspath(expanded(files + ending[:-1]))))  # noqa: PTH207 (it may be absolute)
    if not found:
        raise InputError(f"Nothing matches {quoted(pattern)}.")
    return [f"{path}:{name}" if ending else path for path in found]


def _identity(agent: str) -> str:
    return os.path.realpath(expanded(agent))
