"""The report: one HTML page that loads nothing and runs no script."""

import base64
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from yahtzee_agents.loading import load
from yahtzee_agents.mistakes import KINDS, NOTICEABLE, Habit, Mistake, Mistakes
from yahtzee_agents.playing import play
from yahtzee_agents.reports import charts
from yahtzee_agents.results import Evaluation
from yahtzee_agents.tally import Tally
from yahtzee_env.base_agent import BaseAgent
from yahtzee_env.dice import HELD, N_DICE, N_HOLDS
from yahtzee_env.drawing.scene import PIPS
from yahtzee_env.errors import printable
from yahtzee_env.files import write_atomically
from yahtzee_env.luck import Purpose, seed_key
from yahtzee_env.position import spaced
from yahtzee_env.rules import Rules, sheet
from yahtzee_env.solver.solution import Solution, Values

EXAMPLES = 6
FEWEST_GAMES = 10_000  # of perfect play, so that its curve is smooth beside a short evaluation
LEGEND_WIDTH = 40


def write_report(path: Path, result: Evaluation, tally: Tally, mistakes: Mistakes, seed: int) -> None:
    """The tally and the mistakes come from played games, even if the result is exact."""
    rules, name = tally.solution.rules, printable(tally.agent.name)
    short = name if len(name) <= LEGEND_WIDTH else "…" + name[-LEGEND_WIDTH:]
    if "distribution" in result:
        shares, (perfect, perfect_shares) = np.array(result["distribution"]), _exactly(tally.solution)
    else:
        shares = tally.counts / tally.games
        perfect, perfect_shares = _on_the_same_dice(tally.solution, max(tally.games, FEWEST_GAMES), seed)
    ours, theirs = _points(result, rules), _points(perfect, rules)
    figures = {
        "scores": charts.distributions(shares, perfect_shares, short),
        "boxes": charts.boxes(list(ours), np.array([*ours.values()]), np.array([*theirs.values()]), short),
        "turns": charts.regret_by_turn(result["regret_by_turn"]),
    }
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    page = templates.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8")).render(
        name=name,
        result=result,
        perfect=perfect,
        rules=rules,
        boxes=sheet(rules),
        games=tally.games,
        seed=seed,
        figures={
            key: "data:image/svg+xml;base64," + base64.b64encode(svg).decode() for key, svg in figures.items()
        },
        points=[(label, ours[label], theirs[label]) for label in ours],
        kinds=list(zip(KINDS, mistakes.regret_by_kind / tally.games, strict=True)),
        costliest=[_shown(habit) for habit in mistakes.costliest(EXAMPLES)],
        most_frequent=[_shown(habit) for habit in mistakes.most_frequent(EXAMPLES)],
        noticeable=NOTICEABLE,
        pips=PIPS,
    )
    write_atomically(path, page.encode())


def _optimal(solution: Solution) -> BaseAgent:
    return load("optimal", solution.rules)


def _exactly(solution: Solution) -> tuple[Evaluation, Values]:
    from yahtzee_agents.exact import evaluate_exactly

    result = evaluate_exactly(_optimal(solution), solution, lambda share: None)
    return result, np.array(result["distribution"])


def _on_the_same_dice(solution: Solution, games: int, seed: int) -> tuple[Evaluation, Values]:
    agent = _optimal(solution)
    tally = Tally(agent, solution).add_all(play(agent, solution, games, seed_key(seed, Purpose.EVALUATION)))
    return tally.result(seed), tally.counts / games


def _points(result: Evaluation, rules: Rules) -> dict[str, float]:
    """Every source of points, so that they add up to the mean score."""
    points = {sheet(rules)[name].label: box["mean_points"] for name, box in result["boxes"].items()}
    if rules.upper_bonus:
        points["Upper bonus"] = rules.upper_bonus * result["upper_bonus_rate"]
    if rules.yahtzee_bonus:
        points[f"{sheet(rules)['yahtzee'].label} bonuses"] = result["mean_score"] - sum(points.values())
    return points


def _shown(habit: Habit) -> dict[str, Any]:
    worst = habit.worst
    return {"habit": habit, "played": _move(worst, worst.action), "better": _move(worst, worst.best_action)}


def _move(mistake: Mistake, action: int) -> dict[str, Any]:
    dice, rules = mistake.position.dice, mistake.card.rules
    if action < N_HOLDS:
        keep = spaced(die for die, held in zip(dice, HELD[action], strict=True) if held)
        return {"box": None, "held": HELD[action], "text": f"Keep {keep}" if keep else "Roll all five"}
    box = rules.boxes[action - N_HOLDS]
    entry = mistake.card.choices(dice)[box]
    return {
        "box": box,
        "entry": entry,
        "held": [True] * N_DICE,
        "text": f"{sheet(rules)[box].label}: {entry}",
    }
