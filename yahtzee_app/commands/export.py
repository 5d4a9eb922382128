"""`yahtzee export`."""

from pathlib import Path
from typing import Annotated

import typer

from yahtzee_app.cli.console import print_json, say, spinner
from yahtzee_app.cli.options import JsonOption, TrustOption

EXAMPLE = "yahtzee export runs/first first.zip"


def command(
    agent: Annotated[
        str,
        typer.Argument(metavar="AGENT", help="ppo, a weights file, or a run folder for its best weights."),
    ],
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The .zip file to write, which must not exist yet.")
    ],
    rules: Annotated[
        str,
        typer.Option(
            "--rules",
            metavar="RULES",
            help="For ppo, which shipped agent to export: official, yatzy or maxi-yatzy.",
        ),
    ] = "official",
    trust: TrustOption = False,
    as_json: JsonOption = False,
) -> None:
    """Save a learned agent as a Stable-Baselines3 model, for MaskablePPO.load."""
    from yahtzee_agents.players.loading import weights_named
    from yahtzee_env.support.extras import require_extra
    from yahtzee_env.support.files import writable

    file = writable(file, "the model", ".zip")
    if file.exists():
        raise typer.BadParameter(f"{file} exists. Remove it, or choose another name.", param_hint="FILE")
    weights = weights_named(agent, rules)
    require_extra("train")
    with spinner("Loading torch"):
        from yahtzee_agents.training.export import export

        export(weights, file, trust)
    if as_json:
        print_json({"agent": agent, "file": str(file), "rules": weights.header.rules})
    else:
        say(f"Saved {file}. Open it with sb3_contrib.MaskablePPO.load({str(file)!r}).")
