"""`yahtzee watch`."""

import secrets
from pathlib import Path
from typing import Annotated

import typer

from yahtzee_app import options
from yahtzee_app.agents import load_agents, running_agents
from yahtzee_app.console import console, print_json, say, spinner

EXAMPLE = "yahtzee watch runs/first --delay 0.5"
DEFAULT_DELAY = 0.8


def command(
    agents: Annotated[
        list[str] | None,
        typer.Argument(metavar="AGENT...", help=f"One a seat: {options.AGENT_HELP}", show_default="ppo"),
    ] = None,
    delay: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            callback=options.checked_delay,
            help="The pause after each move.",
            show_default=f"{DEFAULT_DELAY}; 0 if piped",
        ),
    ] = None,
    gif: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the game as an animation.")] = None,
    saved: Annotated[
        Path | None, typer.Option("--replay", metavar="FILE", help="Show a saved game instead.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The dice.", show_default="new each time")] = None,
    rules: options.RulesOption = "official",
    sample: options.SampleOption = False,
    mask: options.MaskOption = None,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Watch agents play, or a saved game, with the best move and the points lost beside each move."""
    from yahtzee_agents.loading import PPO, pretrained_file
    from yahtzee_agents.watching import watch
    from yahtzee_app.replay import Replay
    from yahtzee_env.files import writable

    if saved and (agents or seed is not None or rules != "official" or sample or mask is not None):
        raise typer.BadParameter("a saved game has its own players, rules and dice.", param_hint="--replay")
    gif = gif and writable(gif, "--gif", ".gif")
    with running_agents(), spinner():
        if saved:
            replay = Replay.of(saved)
        else:
            names = agents or [PPO if pretrained_file(PPO, rules) else "optimal"]
            seed = secrets.randbelow(10**6) if seed is None else seed
            players = load_agents(names, rules, trust, sample, mask)
            replay = Replay(names, [player.mode_name for player in players], seed, list(watch(players, seed)))
        if gif:
            replay.save_gif(gif, delay or DEFAULT_DELAY)
    if as_json:
        print_json(replay.as_json())
    elif console().is_terminal and not console().is_dumb_terminal and not gif:
        replay.animate(DEFAULT_DELAY if delay is None else delay)
    else:
        replay.print_moves(0 if gif else delay or 0)
    if gif:
        say(f"Saved {gif}", stderr=True)
