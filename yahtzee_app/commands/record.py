"""`yahtzee record`."""

from pathlib import Path
from typing import Annotated

import typer

from yahtzee_app.cli import options
from yahtzee_app.cli.agent_arguments import load_agents, running_agents
from yahtzee_app.cli.console import print_json, say, say_stopped, showing_progress, spinner

EXAMPLE = "yahtzee record optimal --games 1000 --values"


def command(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=options.AGENT_HELP)],
    games: options.GamesOption = "1000",
    name: Annotated[
        str | None,
        typer.Option(
            metavar="ID",
            help="The dataset's name in Minari, such as yahtzee/optimal-v0.",
            show_default="yahtzee/AGENT-v0",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="The folder of datasets to save it in.", show_default="Minari's own"
        ),
    ] = None,
    values: Annotated[
        bool, typer.Option("--values", help="Add the solver's value of every action to each step.")
    ] = False,
    seed: options.SeedOption = 0,
    rules: options.AgentRulesOption = None,
    sample: options.SampleOption = False,
    mask: options.MaskOption = None,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Save an agent's games as a Minari dataset, for offline RL and imitation."""
    from yahtzee_agents.evaluation.datasets import record
    from yahtzee_agents.training.signals import Stopped, StopRequest, at_once
    from yahtzee_env.support.files import expanded

    count = options.game_count(games)
    with running_agents():
        with spinner():
            (player,) = load_agents([agent], rules, trust, sample, mask)
        try:
            with StopRequest(at_once) as request, showing_progress("Recording") as show:

                def progress(share: float) -> None:
                    if request.stop:  # it was raised where Python or the agent swallows errors
                        raise request.stop
                    show(share)

                result = record(player, name, out and expanded(out), count, seed, values, progress)
        except Stopped as stop:
            say_stopped("Stopped. Nothing was saved.")
            raise typer.Exit(stop.exit_code) from None
    if as_json:
        print_json({"agent": agent, **result})
        return
    say(f"Saved {result['games']:,} games, {result['steps']:,} steps, in {result['path']}")
    say(f"Moves: {result['mode']}. Illegal: {result['illegal_moves']:,}.")
    where = f"with MINARI_DATASETS_PATH={out} and " if out else "with "
    say(f"Open it {where}minari.load_dataset({result['dataset']!r}).")
