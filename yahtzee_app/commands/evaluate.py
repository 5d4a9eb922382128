"""`yahtzee evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from yahtzee_app.cli import options
from yahtzee_app.cli.agent_arguments import running_agents
from yahtzee_app.cli.console import (
    print_json,
    print_table,
    print_warnings,
    say,
    say_stopped,
    showing_progress,
    spinner,
)
from yahtzee_app.cli.results import print_scores

if TYPE_CHECKING:
    from yahtzee_agents.evaluation.results import Evaluation

EXAMPLE = "yahtzee evaluate runs/first --games 100000"


def command(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=options.AGENT_HELP)],
    games: options.GamesOption = "10000",
    seed: options.SeedOption = 0,
    rules: options.AgentRulesOption = None,
    exact: Annotated[
        bool,
        typer.Option(
            "--exact", help="Weigh every position that the agent can reach, rather than play games."
        ),
    ] = False,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write an HTML page with charts and the agent's mistakes."),
    ] = None,
    log: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Record each move in this file."),
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on from the moves in the log, which must be this agent's.")
    ] = False,
    target: options.TargetOption = None,
    sample: options.SampleOption = False,
    mask: options.MaskOption = None,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Measure an agent against perfect play, and show where it gives up points.

    Regret is the expected points that a move gives up against the best move.
    The score to quote is the expected score: perfect play less the regret.
    A run folder plays its best weights. For its last, name last.safetensors.
    """
    from yahtzee_agents import evaluate, load
    from yahtzee_agents.evaluation.evaluate import ReportError
    from yahtzee_agents.players.loading import weights_of
    from yahtzee_env.rules import Rules
    from yahtzee_env.solver.sizes import require_few_cards

    count = options.game_count(games)
    unwritten = None
    with running_agents():
        with spinner():
            if exact and rules:
                require_few_cards(Rules(rules), "Exact evaluation")  # before any solve, which would be long
            player = load(agent, rules, trust=trust, target=target).in_mode(sample, mask)
        try:
            with showing_progress("Weighing positions" if exact else "Playing") as progress:
                result = evaluate(
                    player, count, seed, exact=exact, log=log, resume=resume, report=report, progress=progress
                )
        except ReportError as error:
            result = error.result
            unwritten = error
        except KeyboardInterrupt:
            if log:
                say_stopped(f"Stopped. With --resume, the same command goes on from {log}.")
            raise
    if as_json:
        print_json({"agent": agent, **result})
    else:
        print_scores(player.name, result, weights_of(player))
        _print_breakdown(result)
    print_warnings(result["warnings"])
    if unwritten:
        raise unwritten
    if report:
        say(f"Saved {report}", stderr=True)


def _print_breakdown(result: "Evaluation") -> None:
    from yahtzee_env.rules import Rules, sheet

    rules = Rules(result["rules"])
    boxes = sheet(rules)
    five_alike = boxes["yahtzee"].label if "yahtzee" in boxes else ""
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
    say("A box's regret is that of every move in the turn that filled it.")
