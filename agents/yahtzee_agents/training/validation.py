"""A validation, for `yahtzee train` and the recorder alike: games on dice of their own, and their curves."""

from yahtzee_agents.evaluation.evaluate import from_games
from yahtzee_agents.evaluation.results import Evaluation, number
from yahtzee_agents.evaluation.summary import Tally
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.seeding import Purpose
from yahtzee_env.goals import POINTS, Goal
from yahtzee_env.solver.judges import judge_for


def validate(agent: BaseAgent, games: int, seed: int) -> Evaluation:
    """Evaluate an agent by its own goal, on a seed's validation dice."""
    return from_games(Tally(agent, judge_for(agent.rules, agent.goal)), games, seed, Purpose.VALIDATION)


def validation_curves(result: Evaluation, goal: Goal) -> dict[str, float]:
    """The point that a validation adds to each curve."""
    rates = ("mean_score", "upper_bonus_rate", "yahtzee_rate", "yahtzee_bonus_rate")
    return {
        **{f"validation/{key}": number(result, key) for key in (goal.figure.key, POINTS.figure.key, *rates)},
        "validation/gap_to_optimum": result["optimal_score"] - result["expected_score"],
        **{
            f"validation/regret_{decision}": regret
            for decision, regret in result["regret_by_decision"].items()
        },
    }
