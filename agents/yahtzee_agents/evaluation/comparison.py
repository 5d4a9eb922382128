"""Agents side by side, alone or as groups of runs, with their differences and intervals."""

from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict

import numpy as np

from yahtzee_agents.configuration.run_files import CHANCE_CURVE, SCORE_CURVE
from yahtzee_agents.evaluation.evaluate import DEFAULT_GAMES, File, Progress, from_games
from yahtzee_agents.evaluation.groups import Groups, Member, load_groups
from yahtzee_agents.evaluation.rollouts import MAX_GAMES
from yahtzee_agents.evaluation.statistics import Variance, interval, standard_error
from yahtzee_agents.evaluation.stored import Result
from yahtzee_agents.evaluation.summary import Tally
from yahtzee_env import __version__
from yahtzee_env.encoding.seeding import Purpose
from yahtzee_env.errors import Argument, InputError, whole_number
from yahtzee_env.rules import RulesLike
from yahtzee_env.solver.solution import Values, solve
from yahtzee_env.support.files import writable
from yahtzee_env.support.memory import require_memory

BYTES_A_GAME = 64  # for each agent's score and regret


class Estimate(TypedDict):
    error: float  # a standard error
    interval: list[float]  # 95%
    interval_covers: Literal["seeds", "dice"]  # `seeds` covers the dice too


class MemberResult(TypedDict):
    agent: str
    stored: bool  # whether it was read from a recorder's folder or a log, rather than played now
    seed: int
    games: int
    mode: str
    expected_score: float
    mean_score: float
    illegal_moves: float


class Entry(Estimate):
    name: str
    expected_score: float
    members: list[MemberResult]
    chance: NotRequired[float]  # with a target; errors, intervals and differences are then of this


class Difference(Estimate):
    name: str
    baseline: str
    difference: float
    paired: bool  # whether every agent on both sides played the same games


class Comparison(TypedDict):
    rules: str
    seed: int  # this and the next are those of the agents that played now, or else of the first result
    games: int
    version: str
    optimal_score: float
    target: NotRequired[int]
    optimal_chance: NotRequired[float]
    agents: list[Entry]  # in the order given
    differences: list[Difference]  # each entry less each earlier one
    warnings: list[str]


def compare(
    agents: Any,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike | None = None,
    *,
    sample: bool = False,
    mask: bool | None = None,
    trust: bool = False,
    target: int | None = None,
    plot: File | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Play agents on the same dice, and give each one's score and each pair's difference, with intervals.

    The other arguments are as in `evaluate`. `sample` and `mask` go to each agent that supports them.

    Args:
        agents: A list of anything that `evaluate` takes, of recorders' folders, of logs, or of groups of runs
            written `NAME=PATTERN`. Or a dict from a name to one of those, a pattern, or a list of runs.
            Folders and logs are read as they were stored, and are not played again.
        target: A score to reach. Agents are then compared by their chance of it.
        plot: A `.png`, `.svg` or `.pdf` file, in which to draw the runs' learning curves.

    Returns:
        What `yahtzee compare` prints as JSON.
    """
    path = plot_path(plot)
    groups = load_groups(agents, rules, trust, sample, mask, target)
    draw = path and figure_of(groups, path, target)
    result = compare_groups(groups, games, seed, target, progress or (lambda share: None))
    if draw:
        draw(result)
    return result


def plot_path(plot: File | None) -> Path | None:
    return None if plot is None else writable(plot, "the plot", ".png", ".svg", ".pdf")


def figure_of(groups: Groups, path: Path, target: int | None) -> Any:
    """Read the groups' curves, before any games. Returns a function that draws them with a result."""
    from yahtzee_agents.evaluation.reports.learning import curve_of, learning_curves
    from yahtzee_env.support.files import write_atomically

    tag = SCORE_CURVE if target is None else CHANCE_CURVE
    found = {
        name: [
            curve for member in group if member.folder and (curve := curve_of(member.folder, tag)) is not None
        ]
        for name, group in groups.items()
    }
    curves = {name: group for name, group in found.items() if group}
    if not curves:
        raise InputError(
            Argument("plot"), " needs a run folder with a learning curve, and none of these is one."
        )

    def draw(result: Comparison) -> None:
        optimum = result.get("optimal_chance", result["optimal_score"])
        scores = {entry["name"]: measure_of(entry) for entry in ranked(result)}
        levels = {name: score for name, score in scores.items() if name not in curves and score < optimum}
        write_atomically(path, learning_curves(curves, levels, optimum, path.suffix[1:].lower(), target))

    return draw


def ranked(result: Comparison) -> list[Entry]:
    return sorted(result["agents"], key=lambda entry: -measure_of(entry))


def measure_of(entry: Entry) -> float:
    """What a comparison goes by: the chance of its target if it has one, and else the expected score."""
    return entry.get("chance", entry["expected_score"])


def compare_groups(
    groups: Groups, games: int, seed: int, target: int | None, progress: Progress
) -> Comparison:
    """Play those members that have no stored result, and work out every mean and difference."""
    members = [member for group in groups.values() for member in group]
    results = _results(
        members, whole_number("games", games, 2, MAX_GAMES), whole_number("seed", seed, 0), target, progress
    )
    points = np.array([result.expected_score for result in results])
    scores = points if target is None else np.array([result.chance for result in results])
    regrets = [np.array(result.regrets if target is None else result.chance_regrets) for result in results]
    owners = np.array([name for name, group in groups.items() for _ in group], object)
    shares = {name: (owners == name) / len(group) for name, group in groups.items()}

    def estimate(weights: Values, *names: str) -> Estimate:
        """The error of a weighted sum of the members' scores, which involves these groups.

        The runs' spread holds some of the dice's noise too, so this errs a little on the wide side.
        """
        spreads = [Variance.across_runs(runs) for name in names if len(runs := scores[owners == name]) > 1]
        by_seed: dict[int, list[Values]] = {}
        for index in np.flatnonzero(weights):
            by_seed.setdefault(results[index].seed, []).append(weights[index] * regrets[index])
        parts = [*spreads, *map(Variance.on_the_same_dice, by_seed.values())]
        return {
            "error": standard_error(*parts),
            "interval": interval(float(weights @ scores), *parts),
            "interval_covers": "seeds" if spreads else "dice",
        }

    entries: list[Entry] = [
        {
            "name": name,
            "expected_score": float(share @ points),
            **estimate(share, name),  # type: ignore[typeddict-item]  # mypy wants the optional `chance` here
            "members": [_member_result(members[index], results[index]) for index in np.flatnonzero(share)],
        }
        for name, share in shares.items()
    ]
    differences: list[Difference] = []
    for baseline, name in combinations(groups, 2):
        weights = shares[name] - shares[baseline]
        differences.append(
            {
                "name": name,
                "baseline": baseline,
                "difference": float(weights @ scores),
                **estimate(weights, name, baseline),
                "paired": len({_dice_of(results[index]) for index in np.flatnonzero(weights)}) == 1,
            }
        )
    usual = next(
        (result for member, result in zip(members, results, strict=True) if member.agent), results[0]
    )
    comparison: Comparison = {
        "rules": usual.rules,
        "seed": usual.seed,
        "games": usual.games,
        "version": __version__,
        "optimal_score": usual.optimal_score,
        "agents": entries,
        "differences": differences,
        "warnings": _warnings(groups, list(zip(members, results, strict=True)), usual),
    }
    if target is not None:
        comparison["target"] = target
        comparison["optimal_chance"] = usual.optimal_chance or 0.0
        for entry, share in zip(entries, shares.values(), strict=True):
            entry["chance"] = float(share @ scores)
    return comparison


def _results(
    members: Sequence[Member], games: int, seed: int, target: int | None, progress: Progress
) -> list[Result]:
    playing = [member.agent for member in members if member.agent]
    require_memory(len(playing) * games * BYTES_A_GAME, "This comparison", "Lower ", Argument("games"), ".")
    played = []
    for done, agent in enumerate(playing):

        def report(share: float, done: int = done) -> None:
            progress((done + share) / len(playing))

        try:
            tally = Tally(agent, solve(agent.rules, target=target), per_game=True)
            played.append(
                Result.model_validate(from_games(tally, games, seed, Purpose.EVALUATION, progress=report))
            )
        except InputError as error:
            raise InputError(f"{agent.name}: ", error) from error
    return [member.result or played.pop(0) for member in members]


def _member_result(member: Member, result: Result) -> MemberResult:
    return {
        "agent": member.name,
        "stored": member.agent is None,
        "seed": result.seed,
        "games": result.games,
        "mode": result.mode,
        "expected_score": result.expected_score,
        "mean_score": result.mean_score,
        "illegal_moves": result.illegal_moves,
    }


def _dice_of(result: Result) -> tuple[int, int]:
    return result.seed, result.games


def _warnings(groups: Groups, pairs: Sequence[tuple[Member, Result]], usual: Result) -> list[str]:
    warnings = [
        text
        if text.startswith(member.name) or all(text in other.warnings for _, other in pairs)
        else f"{member.name}: {text}"
        for member, result in pairs
        for text in result.warnings
    ]
    described = [(f"{member.name} ({r.games:,} games, seed {r.seed})", r) for member, r in pairs]
    if others := [text for text, result in described if result.seed != usual.seed]:
        warnings.append(f"Not paired, as their dice are not those of seed {usual.seed}: {', '.join(others)}.")
    if others := [text for text, r in described if r.seed == usual.seed and r.games != usual.games]:
        warnings.append(f"Paired only on the games that they share with the rest: {', '.join(others)}.")
    for name, group in groups.items():
        seeds = [member.training_seed for member in group if member.training_seed is not None]
        if len(set(seeds)) < len(seeds):
            warnings.append(f"Runs in {name} share a training seed, so its interval may be too narrow.")
    return list(dict.fromkeys(warnings))
