"""`yahtzee evaluate`."""

from typing import TYPE_CHECKING, Annotated

import typer

from yahtzee_app.agents import load_agent
from yahtzee_app.console import print_json, print_table, progress_bar, say, spinner, with_error
from yahtzee_app.options import AGENT_HELP, JsonOption, RulesOption

if TYPE_CHECKING:
    from yahtzee_agents.evaluation import Evaluation

EXAMPLE = "yahtzee evaluate runs/first --games 100000"


def command(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=AGENT_HELP)],
    games: Annotated[str, typer.Option(metavar="N", help="How many games: 100000 or 100k.")] = "10000",
    seed: Annotated[int, typer.Option(help="Agents on one seed meet the same luck.")] = 0,
    rules: RulesOption = "official",
    as_json: JsonOption = False,
) -> None:
    """Measure an agent against perfect play, and show where it gives up points."""
    from yahtzee_agents import evaluate
    from yahtzee_agents.config import read_whole
    from yahtzee_env.errors import whole_number

    count = whole_number("--games", read_whole(games), 1)
    with spinner():
        player = load_agent(agent, rules)
    with progress_bar() as bar:
        task = bar.add_task("Playing", total=count)
        result = evaluate(player, count, seed, progress=lambda done: bar.update(task, completed=done))
    if as_json:
        print_json({"agent": agent, **result})
    else:
        print_scores(agent, result)
        print_breakdown(result)


def print_scores(agent: str, result: "Evaluation") -> None:
    say(f"{agent}: {result['games']:,} games under {result['rules']}, seed {result['seed']}", "bold")
    gap = result["optimal_score"] - result["expected_score"]
    expected = with_error(result["expected_score"], result["expected_score_error"])
    mean = with_error(result["mean_score"], result["mean_score_error"])
    say(f"  Expected score  {expected}  (from regret)")
    say(f"  Mean score      {mean}  (raw, luck included)")
    say(f"  Perfect play    {result['optimal_score']:.2f}  (the agent gives up {gap:.2f} a game)")


def print_breakdown(result: "Evaluation") -> None:
    from yahtzee_env.rules import Rules, sheet

    rules = Rules(result["rules"])
    boxes = sheet(rules)
    five_alike = boxes["yahtzee"].label if "yahtzee" in boxes else ""
    if result["standard_deviation"] is not None:
        say(f"  Errors are standard errors. A game's deviation is {result['standard_deviation']:.1f}.")
    say()
    rates = [
        ("Upper bonus", result["upper_bonus_rate"], rules.upper_bonus),
        (five_alike, result["yahtzee_rate"], five_alike),
        (f"{five_alike} bonus", result["yahtzee_bonus_rate"], rules.yahtzee_bonus),
    ]
    if rows := [(name, f"{rate:.1%}") for name, rate, exists in rates if exists]:
        print_table(("Earned", "Of games"), rows)
        say()
    by_box = result["boxes"].items()
    print_table(
        ("Box", "Mean points", "Regret in its turn"),
        [
            (boxes[name].label, f"{box['mean_points']:.2f}", f"{box['mean_regret']:.3f}")
            for name, box in by_box
        ],
    )
