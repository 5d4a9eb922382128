"""`yahtzee evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from yahtzee_app import options
from yahtzee_app.agents import load_agents, running_agents
from yahtzee_app.console import (
    print_json,
    print_table,
    print_warnings,
    say,
    showing_progress,
    spinner,
    with_error,
)

if TYPE_CHECKING:
    from yahtzee_agents.results import Evaluation

EXAMPLE = "yahtzee evaluate runs/first --games 100000"


def command(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=options.AGENT_HELP)],
    games: options.GamesOption = "10000",
    seed: options.SeedOption = 0,
    rules: options.RulesOption = "official",
    exact: Annotated[
        bool, typer.Option("--exact", help="Weigh every position, rather than play games.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page with charts and mistakes.")
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Record each move, and go on from those there.")
    ] = None,
    sample: options.SampleOption = False,
    mask: options.MaskOption = None,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Measure an agent against perfect play, and show where it gives up points."""
    from yahtzee_agents import evaluate

    count = options.game_count(games)
    with running_agents():
        with spinner():
            (player,) = load_agents([agent], rules, trust, sample, mask)
        try:
            with showing_progress("Weighing positions" if exact else "Playing") as progress:
                result = evaluate(player, count, seed, exact=exact, log=log, report=report, progress=progress)
        except KeyboardInterrupt:
            if log:
                say(f"Stopped. The same command goes on from {log}.", stderr=True)
            raise
    if as_json:
        print_json({"agent": agent, **result})
    else:
        print_scores(agent, result)
        print_breakdown(result)
    print_warnings(result["warnings"])
    if report:
        say(f"Saved {report}", stderr=True)


def print_scores(agent: str, result: "Evaluation") -> None:
    gap = max(result["optimal_score"] - result["expected_score"], 0)
    if "distribution" in result:
        say(f"{agent}: exact, under {result['rules']}", "bold")
        say(f"  Mean score      {result['mean_score']:.4f}")
        say(f"  Perfect play    {result['optimal_score']:.4f}  (the agent gives up {gap:.4f} a game)")
        illegal = f"{result['illegal_moves']:.4g} a game"
    else:
        say(f"{agent}: {result['games']:,} games under {result['rules']}, seed {result['seed']}", "bold")
        expected = with_error(result["expected_score"], result["expected_score_error"])
        mean = with_error(result["mean_score"], result["mean_score_error"])
        say(f"  Expected score  {expected}  (from regret)")
        say(f"  Mean score      {mean}  (raw, luck included)")
        say(f"  Perfect play    {result['optimal_score']:.2f}  (the agent gives up {gap:.2f} a game)")
        illegal = f"{result['illegal_moves']:,}"
    say(f"  Moves           {result['mode']}")
    say(f"  Illegal moves   {illegal}" + "  (each forfeits its turn)" * bool(result["illegal_moves"]))


def print_breakdown(result: "Evaluation") -> None:
    from yahtzee_env.rules import Rules, sheet

    rules = Rules(result["rules"])
    boxes = sheet(rules)
    five_alike = boxes["yahtzee"].label if "yahtzee" in boxes else ""
    if result["standard_deviation"] is not None:
        say(
            f"  One game        median {result['median_score']}, deviation {result['standard_deviation']:.2f}"
        )
    if result["mean_score_error"]:
        say("  Errors are standard errors.")
    say()
    rates = [
        ("Upper bonus", result["upper_bonus_rate"], rules.upper_bonus),
        (five_alike, result["yahtzee_rate"], five_alike),
        (f"{five_alike} bonus", result["yahtzee_bonus_rate"], rules.yahtzee_bonus),
    ]
    if rows := [(name, f"{rate:.2%}") for name, rate, exists in rates if exists]:
        print_table(("Earned", "Of games"), rows)
        say()
    by_box = result["boxes"].items()
    print_table(
        ("Box", "Mean points", "Above zero", "Regret in its turn"),
        [
            (
                boxes[name].label,
                f"{box['mean_points']:.2f}",
                f"{box['scored_rate']:.1%}",
                f"{box['mean_regret']:.3f}",
            )
            for name, box in by_box
        ],
    )
