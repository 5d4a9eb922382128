"""How good an agent is, and where it gives up points."""

import os
from collections.abc import Callable, Iterator
from typing import Any

from yahtzee_agents.loading import adapted, load
from yahtzee_agents.mistakes import Mistakes
from yahtzee_agents.move_log import logged
from yahtzee_agents.playing import MAX_GAMES, Played, play
from yahtzee_agents.results import Evaluation
from yahtzee_agents.tally import Tally
from yahtzee_env.base_agent import BaseAgent
from yahtzee_env.errors import InputError, whole_number
from yahtzee_env.files import expanded, writable
from yahtzee_env.luck import Purpose, seed_key
from yahtzee_env.rules import RulesLike, as_rules
from yahtzee_env.solver import Solution, solve

DEFAULT_GAMES = 10_000

File = str | os.PathLike[str]


def evaluate(
    agent: Any,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike | None = None,
    *,
    sample: bool = False,
    mask: bool | None = None,
    exact: bool = False,
    log: File | None = None,
    report: File | None = None,
    progress: Callable[[float], None] | None = None,
) -> Evaluation:
    """Play games 0 to `games - 1` of the seed, on dice that training never uses, and judge every move.

    `agent` is one from `load` or a name for it, a model with Stable-Baselines3's `predict`, or a function
    from a `Position` to an action. `rules` defaults to a loaded agent's own, and else to `official`.
    `progress` is called with the share of the work that is done. The other keywords are the command's flags.
    """
    games, seed = whole_number("games", games, 1, MAX_GAMES), whole_number("seed", seed, 0)
    if exact and log is not None:
        raise InputError("--exact plays no games, so it has nothing for --log. Leave one out.")
    if page := None if report is None else writable(report, "--report", ".html", ".htm"):
        from yahtzee_agents.reports.page import write_report
    player = _as_agent(agent, rules).in_mode(sample, mask)
    solution, progress = solve(player.rules), progress or (lambda share: None)
    tally, mistakes = Tally(player, solution), Mistakes(solution)
    if exact:
        from yahtzee_agents.exact import evaluate_exactly

        result = evaluate_exactly(player, solution, progress)
    if page or not exact:
        for chunk in evaluation_games(player, solution, games, seed, log):
            tally.add(chunk)
            if page:
                mistakes.add(chunk)
            if not exact:
                progress(tally.games / games)
    if not exact:
        result = tally.result(seed)
    if page:
        write_report(page, result, tally, mistakes, seed)
    return result


def _as_agent(agent: Any, rules: RulesLike | None) -> BaseAgent:
    chosen = as_rules(
        rules if rules is not None else agent.rules if isinstance(agent, BaseAgent) else "official"
    )
    return load(agent, chosen) if isinstance(agent, str | os.PathLike) else adapted(agent, chosen)


def evaluation_games(
    agent: BaseAgent, solution: Solution, games: int, seed: int, log: File | None = None
) -> Iterator[Played]:
    key = seed_key(seed, Purpose.EVALUATION)
    if log is None:
        yield from play(agent, solution, games, key)
        return
    with logged(agent, solution, seed, expanded(log)) as recorder:
        yield from play(recorder, solution, games, key, at_once=1)
