"""The report: one HTML page that loads nothing and runs no script."""

import base64
from collections.abc import Callable
from functools import partial
from pathlib import Path

import jinja2
import numpy as np

from yahtzee_agents.evaluation.exact import evaluate_exactly
from yahtzee_agents.evaluation.judging import MISTAKE, JudgedMove
from yahtzee_agents.evaluation.mistakes import KINDS, Habit, Mistakes
from yahtzee_agents.evaluation.reports import charts
from yahtzee_agents.evaluation.results import Evaluation
from yahtzee_agents.evaluation.rollouts import Played, play
from yahtzee_agents.evaluation.statistics import decimals
from yahtzee_agents.evaluation.summary import Tally
from yahtzee_agents.players.loading import load
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.dice import held
from yahtzee_env.drawing.scene import PIPS
from yahtzee_env.encoding.actions import box_filled_by
from yahtzee_env.encoding.seeding import Purpose, seed_key
from yahtzee_env.errors import printable
from yahtzee_env.goals import Goal
from yahtzee_env.rules import Rules, sheet
from yahtzee_env.solver.judges import Judge
from yahtzee_env.solver.solution import Values
from yahtzee_env.support.files import write_atomically
from yahtzee_env.wording import fault_for_players, move_for_players

EXAMPLES = 6
LEGEND_WIDTH = 30


class Report:
    """Collects an agent's games, and then writes the page. It needs games even if the result is exact."""

    def __init__(self, path: Path, agent: BaseAgent, judge: Judge[Goal], seed: int) -> None:
        self.path = path
        self._seed = seed
        self._tally = Tally(agent, judge)
        self._mistakes = Mistakes()

    def add(self, chunk: Played) -> None:
        self._tally.add(chunk)
        self._mistakes.add(chunk)

    def write(self, result: Evaluation) -> None:
        write_atomically(self.path, _html(result, self._tally, self._mistakes, self._seed).encode())


def _html(result: Evaluation, tally: Tally, mistakes: Mistakes, seed: int) -> str:
    rules = tally.judge.rules
    name = printable(tally.agent.name)
    short = name if len(name) <= LEGEND_WIDTH else "…" + name[-LEGEND_WIDTH:]
    shares = np.array(result.get("distribution", tally.counts / tally.games))
    perfect, perfect_shares = _perfect_play(tally, seed, exactly="distribution" in result)
    ours, theirs = _points(result, rules), _points(perfect, rules)
    ours_by_box, theirs_by_box = np.array([*ours.values()]), np.array([*theirs.values()])
    figures = {
        "scores": _at_both_widths(partial(charts.distributions, shares, perfect_shares, short)),
        "boxes": _at_both_widths(partial(charts.boxes, list(ours), ours_by_box, theirs_by_box, short)),
        "turns": _at_both_widths(partial(charts.regret_by_turn, result["regret_by_turn"])),
    }
    templates = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return templates.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8")).render(
        name=name,
        result=result,
        precise=f"%.{decimals(result['expected_score_error'])}f",
        perfect=perfect,
        rules=rules,
        boxes=sheet(rules),
        games=tally.games,
        seed=seed,
        figures=figures,
        points=[(label, ours[label], theirs[label]) for label in ours],
        kinds=list(zip(KINDS, mistakes.regret_by_kind / tally.games, strict=True)),
        by_roll=[
            (f"After the {decision.removesuffix('_roll')}", regret)
            for decision, regret in result["regret_by_decision"].items()
        ],
        by_box=[(sheet(rules)[name].label, box["mean_regret"]) for name, box in result["boxes"].items()],
        costliest=[_shown(habit) for habit in mistakes.costliest(EXAMPLES)],
        most_frequent=[_shown(habit) for habit in mistakes.most_frequent(EXAMPLES)],
        smallest_mistake=MISTAKE,
        pips=PIPS,
    )


def _at_both_widths(draw: Callable[[bool], bytes]) -> list[str]:
    """A chart for a wide screen and one for a phone, as data URLs. Shrinking one would shrink its labels."""
    return [
        "data:image/svg+xml;base64," + base64.b64encode(draw(narrow)).decode() for narrow in (False, True)
    ]


def _perfect_play(tally: Tally, seed: int, exactly: bool) -> tuple[Evaluation, Values]:
    """The results of `optimal`, and the share of each score: exactly, or on the tally's dice."""
    judge = tally.judge
    agent = load("optimal", judge.rules)
    if exactly:
        result = evaluate_exactly(agent, judge, lambda share: None)
        return result, np.array(result["distribution"])
    theirs = Tally(agent, judge).add_all(play(agent, judge, tally.games, seed_key(seed, Purpose.EVALUATION)))
    return theirs.result(seed), theirs.counts / tally.games


def _points(result: Evaluation, rules: Rules) -> dict[str, float]:
    """Every source of points, so that they add up to the mean score."""
    points = {sheet(rules)[name].label: box["mean_points"] for name, box in result["boxes"].items()}
    if rules.upper_bonus:
        points["Upper bonus"] = rules.upper_bonus * result["upper_bonus_rate"]
    if rules.yahtzee_bonus:
        points[f"{sheet(rules)['yahtzee'].label} bonuses"] = result["mean_score"] - sum(points.values())
    return points


def _shown(habit: Habit) -> dict[str, object]:
    worst = habit.worst
    return {
        "habit": habit,
        "played_as": _fault(worst) if worst.illegal else "Played",
        "played": _move(worst, worst.action),
        "better": _move(worst, worst.best_action),
    }


def _fault(forfeit: JudgedMove) -> str:
    """What an illegal move tried, worded to come before the box that it cost."""
    fault = fault_for_players(forfeit.card.rules, forfeit.tried)
    return f"{fault[0].upper()}{fault[1:]}, so"


def _move(mistake: JudgedMove, action: int) -> dict[str, object]:
    """What the page draws of one move in a mistake's position. A box is drawn as holding every die."""
    card = mistake.card
    dice = mistake.position.dice
    box = box_filled_by(card.rules, action)
    return {
        "text": move_for_players(card, dice, action),
        "held": [True] * len(dice) if box else held(action, len(dice)),
        "box": box,
        "entry": card.choices(dice)[box] if box else None,
    }
