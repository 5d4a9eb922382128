"""How good an agent is, and where it gives up points."""

import os
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from yahtzee_agents.evaluation.move_log import logged
from yahtzee_agents.evaluation.results import Evaluation
from yahtzee_agents.evaluation.rollouts import MAX_GAMES, play
from yahtzee_agents.evaluation.summary import Tally
from yahtzee_agents.players.loading import load
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.seeding import Purpose, seed_key
from yahtzee_env.errors import Argument, InputError, true_or_false, whole_number
from yahtzee_env.goals import Goal, TargetLike
from yahtzee_env.rules import RulesLike, as_rules
from yahtzee_env.simulation.arguments import Start
from yahtzee_env.solver.judges import Judge, judge_for
from yahtzee_env.solver.sizes import require_few_cards
from yahtzee_env.support.extras import require_extra
from yahtzee_env.support.files import expanded, writable

if TYPE_CHECKING:
    from yahtzee_agents.evaluation.reports.page import Report

DEFAULT_GAMES = 10_000

File = str | os.PathLike[str]
Progress = Callable[[float], None]


def evaluate(
    agent: object,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike | None = None,
    *,
    sample: bool = False,
    mask: bool | None = None,
    exact: bool = False,
    log: File | None = None,
    resume: bool = False,
    report: File | None = None,
    progress: Progress | None = None,
    start: Mapping[str, object] | None = None,
    per_game: bool = False,
    trust: bool = False,
    target: TargetLike = None,
) -> Evaluation:
    """Measure an agent against perfect play, on dice that training never uses.

    Each move is charged its regret: the expected points that it gives up against the best move. The score
    to quote is `expected_score`, the optimum less the mean regret, with `expected_score_error`.

    Args:
        agent: Anything that `load` takes or returns.
        games: How many games to play.
        seed: Which dice to play. Agents on one seed meet the same luck.
        rules: The rules to play. The default is the agent's own, as in `load`.
        sample: Whether to sample moves from the agent's probabilities, rather than play the most likely.
        mask: Whether to mask illegal moves. The default is to do as the agent was trained.
        exact: Whether to weigh every position that the agent can reach, rather than play games.
        log: A file that records each move.
        resume: Whether to go on from the moves that are in `log`, which you know to be this agent's.
        report: An HTML file to write, with charts and the agent's costliest mistakes.
        progress: A function that is called with the share of the work that is done.
        start: Reset options for every game. Scores include the points on its card, and so does the optimum.
        per_game: Whether to add `scores` and `regrets`, with a number for each game.
        trust: As in `load`.
        target: A score to reach, which adds `chance`: the best chance of it, less the regret in chance. The
            default is the agent's own target, if it has one.

    Returns:
        The results that `yahtzee evaluate` prints as JSON, without the key `agent`.
    """
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = whole_number("seed", seed, 0)
    per_game = true_or_false("per_game", per_game)
    if true_or_false("exact", exact):
        _refuse_with(
            Argument("exact", True), "plays no games", log=log, start=start, per_game=per_game or None
        )
    if true_or_false("resume", resume) and log is None:
        raise InputError(Argument("resume", True), " goes on with a log. Give ", Argument("log"), " too.")
    if start is not None:
        _refuse_with(Argument("start"), "plays parts of games", log=log, report=report)
    if exact and rules is not None:
        require_few_cards(as_rules(rules), "Exact evaluation")  # before the solve, which would be long
    path = None if report is None else _report_path(report)
    player = load(agent, rules, trust=trust, target=target).in_mode(sample, mask)
    if exact:
        require_few_cards(player.rules, "Exact evaluation")
    judge = judge_for(player.rules, player.goal)
    page = _new_report(path, player, judge, seed) if path else None
    progress = progress or (lambda share: None)
    if exact:
        result = _exactly(player, judge, games, seed, page, progress)
    else:
        first = None if start is None else Start.checked(player.rules, start)
        tally = Tally(player, judge, per_game, first)
        result = from_games(tally, games, seed, Purpose.EVALUATION, progress, page, log, resume)
    if page:
        _write_report(page, result)
    return result


class ReportError(InputError):
    """The report could not be written. `result` is the evaluation, so that it is not lost."""

    result: Evaluation


def from_games(
    tally: Tally,
    games: int,
    seed: int,
    purpose: Purpose,
    progress: Progress = lambda share: None,
    page: "Report | None" = None,
    log: File | None = None,
    resume: bool = False,
) -> Evaluation:
    """Play the games that a seed has for this purpose, with the tally's agent, and add them up."""
    key = seed_key(seed, purpose)
    with nullcontext() if log is None else logged(tally.agent, seed, expanded(log), resume) as logging:
        at_once = tally.agent.batch_size if logging else 0
        for chunk in play(logging or tally.agent, tally.judge, games, key, at_once, tally.start):
            tally.add(chunk)
            if page:
                page.add(chunk)
            progress(tally.games / games)
    result = tally.result(seed)
    if logging and logging.logged_moves:
        result["logged_moves"] = logging.logged_moves
    return result


def _exactly(
    agent: BaseAgent, judge: Judge[Goal], games: int, seed: int, page: "Report | None", progress: Progress
) -> Evaluation:
    """Games are played only for a report, whose examples of mistakes come from them."""
    from yahtzee_agents.evaluation.exact import evaluate_exactly

    result = evaluate_exactly(agent, judge, progress)
    if page:
        for chunk in play(agent, judge, games, seed_key(seed, Purpose.EVALUATION)):
            page.add(chunk)
    return result


def _refuse_with(argument: Argument, reason: str, **others: object) -> None:
    """Raise if any of these other arguments was given."""
    for name, value in others.items():
        if value is not None:
            raise InputError(
                argument, f" {reason}, so it cannot go with ", Argument(name), ". Leave one out."
            )


def _write_report(page: "Report", result: Evaluation) -> None:
    try:
        page.write(result)
    except OSError as cause:
        score = f"The expected score was {result['expected_score']:.2f}"
        error = ReportError(f"Cannot write {page.path}: {cause.strerror}. {score}.")
        error.result = result
        raise error from None


def _report_path(report: File) -> Path:
    path = writable(report, "the report", ".html", ".htm")
    require_extra("plots")
    return path


def _new_report(path: Path, agent: BaseAgent, judge: Judge[Goal], seed: int) -> "Report":
    from yahtzee_agents.evaluation.reports.page import Report

    return Report(path, agent, judge, seed)
