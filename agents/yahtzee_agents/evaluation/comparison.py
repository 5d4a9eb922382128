"""Agents side by side, alone or as groups of runs, with their differences and intervals."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NotRequired, TypedDict, cast

from yahtzee_agents.evaluation.differences import Difference, Entry, entries_and_differences
from yahtzee_agents.evaluation.evaluate import DEFAULT_GAMES, File, Progress, from_games
from yahtzee_agents.evaluation.groups import Groups, Member, load_groups
from yahtzee_agents.evaluation.results import Evaluation, number
from yahtzee_agents.evaluation.rollouts import MAX_GAMES
from yahtzee_agents.evaluation.summary import Tally
from yahtzee_env import __version__
from yahtzee_env.encoding.seeding import Purpose
from yahtzee_env.errors import Argument, InputError, whole_number
from yahtzee_env.goals import Goal, TargetLike, goal_of
from yahtzee_env.rules import RulesLike
from yahtzee_env.solver.judges import judge_for
from yahtzee_env.support.files import writable
from yahtzee_env.support.memory import require_memory

if TYPE_CHECKING:
    from yahtzee_agents.evaluation.reports.learning import LearningCurves

BYTES_A_GAME = 64  # for each agent's score and regret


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
    agents: object,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike | None = None,
    *,
    sample: bool = False,
    mask: bool | None = None,
    trust: bool = False,
    target: TargetLike = None,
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
    groups = load_groups(agents, rules, trust, sample, mask, target)
    curves = curves_for(plot, groups, goal_of(target))
    result = compare_groups(groups, games, seed, goal_of(target), progress or (lambda share: None))
    if curves:
        curves.draw(result)
    return result


def curves_for(plot: File | None, groups: Groups, goal: Goal) -> "LearningCurves | None":
    """The curves to draw in the file `plot`, if one is given. They are read before any game is played."""
    if plot is None:
        return None
    from yahtzee_agents.evaluation.reports.learning import LearningCurves

    return LearningCurves(writable(plot, "the plot", ".png", ".svg", ".pdf"), groups, goal)


def compare_groups(groups: Groups, games: int, seed: int, goal: Goal, progress: Progress) -> Comparison:
    """Play those members that have no stored result, and work out every mean and difference."""
    members = [member for group in groups.values() for member in group]
    playing = [member for member in members if member.agent]
    _play(playing, whole_number("games", games, 2, MAX_GAMES), whole_number("seed", seed, 0), goal, progress)
    usual = (playing or members)[0].result
    entries, differences = entries_and_differences(groups, goal.figure)
    shared = {key: usual.get(key) for key in ("rules", "seed", "games", "optimal_score")}
    return cast(
        Comparison,
        shared
        | {"version": __version__, **goal.recorded, goal.figure.best_key: number(usual, goal.figure.best_key)}
        | {"agents": entries, "differences": differences, "warnings": _warnings(groups, members, usual)},
    )


def _play(members: Sequence[Member], games: int, seed: int, goal: Goal, progress: Progress) -> None:
    """Give each of these members its result."""
    require_memory(len(members) * games * BYTES_A_GAME, "This comparison", "Lower ", Argument("games"), ".")

    def after(done: int) -> Callable[[float], None]:
        return lambda share: progress((done + share) / len(members))

    for done, member in enumerate(members):
        assert member.agent
        try:
            tally = Tally(member.agent, judge_for(member.agent.rules, goal), per_game=True)
            member.result = from_games(tally, games, seed, Purpose.EVALUATION, progress=after(done))
        except InputError as error:
            raise InputError(f"{member.agent.name}: ", error) from error


def _warnings(groups: Groups, members: Sequence[Member], usual: Evaluation) -> list[str]:
    """Each member's own warnings, and what could not be paired."""
    warnings = [
        text
        if text.startswith(member.name) or all(text in other.result["warnings"] for other in members)
        else f"{member.name}: {text}"
        for member in members
        for text in member.result["warnings"]
    ]
    described = {f"{m.name} ({m.result['games']:,} games, seed {m.result['seed']})": m.dice for m in members}
    if others := [text for text, (seed, _) in described.items() if seed != usual["seed"]]:
        warnings.append(
            f"Not paired, as their dice are not those of seed {usual['seed']}: {', '.join(others)}."
        )
    if others := [
        text for text, (seed, games) in described.items() if seed == usual["seed"] and games != usual["games"]
    ]:
        warnings.append(f"Paired only on the games that they share with the rest: {', '.join(others)}.")
    for name, group in groups.items():
        seeds = [member.training_seed for member in group if member.training_seed is not None]
        if len(set(seeds)) < len(seeds):
            warnings.append(f"Runs in {name} share a training seed, so its interval may be too narrow.")
    return list(dict.fromkeys(warnings))
