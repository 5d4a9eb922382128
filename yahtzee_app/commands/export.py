"""`yahtzee export`."""

from pathlib import Path
from typing import Annotated

import typer

from yahtzee_app.console import print_json, say, spinner
from yahtzee_app.options import JsonOption

EXAMPLE = "yahtzee export runs/first first.zip"


def command(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="ppo, a run folder or a weights file.")],
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new .zip file.")],
    rules: Annotated[
        str, typer.Option("--rules", metavar="RULES", help="Which ppo: official or yatzy.")
    ] = "official",
    as_json: JsonOption = False,
) -> None:
    """Save a learned agent as a Stable-Baselines3 model, for MaskablePPO.load."""
    from yahtzee_agents.loading import weights_named
    from yahtzee_env.files import writable

    file = writable(file, "FILE", ".zip")
    if file.exists():
        raise typer.BadParameter(f"{file} exists. Remove it, or choose another name.", param_hint="FILE")
    weights = weights_named(agent, rules)
    with spinner("Loading torch"):
        from yahtzee_agents.ppo.exporting import export

        export(weights, file)
    if as_json:
        print_json({"agent": agent, "file": str(file), "rules": weights.header.rules})
    else:
        say(f"Saved {file}. Open it with sb3_contrib.MaskablePPO.load({str(file)!r}).")
