"""`yahtzee record`."""

from pathlib import Path
from typing import Annotated

import typer

from yahtzee_app import options
from yahtzee_app.agents import load_agents, running_agents
from yahtzee_app.console import print_json, say, showing_progress, spinner

EXAMPLE = "yahtzee record optimal --games 1000 --values"


def command(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=options.AGENT_HELP)],
    games: options.GamesOption = "1000",
    name: Annotated[
        str | None, typer.Option(metavar="ID", help="The dataset's.", show_default="yahtzee/AGENT-v0")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder of datasets.", show_default="Minari's own")
    ] = None,
    values: Annotated[bool, typer.Option("--values", help="Add every action's exact value.")] = False,
    seed: options.SeedOption = 0,
    rules: options.RulesOption = "official",
    sample: options.SampleOption = False,
    mask: options.MaskOption = None,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Save an agent's games as a Minari dataset, for offline RL and imitation."""
    from yahtzee_agents.datasets import record
    from yahtzee_env.files import expanded

    count = options.game_count(games)
    with running_agents():
        with spinner():
            (player,) = load_agents([agent], rules, trust, sample, mask)
        with showing_progress("Recording") as progress:
            result = record(player, name, out and expanded(out), count, seed, values, progress)
    if as_json:
        print_json({"agent": agent, **result})
        return
    say(f"Saved {result['games']:,} games, {result['steps']:,} steps, in {result['path']}")
    say(f"Moves: {result['mode']}. Illegal: {result['illegal_moves']:,}.")
    where = f"with MINARI_DATASETS_PATH={out} and " if out else "with "
    say(f"Open it {where}minari.load_dataset({result['dataset']!r}).")
