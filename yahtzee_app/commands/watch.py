"""`yahtzee watch`."""

import secrets
from pathlib import Path
from typing import Annotated

import typer

from yahtzee_app.cli import options
from yahtzee_app.cli.agent_arguments import load_agents, running_agents
from yahtzee_app.cli.console import console, print_json, say, spinner

EXAMPLE = "yahtzee watch runs/first --delay 0.5"
DEFAULT_DELAY = 0.8


def command(
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="AGENT", help=f"An agent for each seat: {options.AGENT_HELP}", show_default="ppo"
        ),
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
        Path | None,
        typer.Option("--replay", metavar="FILE", help="Show this saved game, rather than play a new one."),
    ] = None,
    seed: options.NewSeedOption = None,
    rules: options.AgentRulesOption = None,
    target: options.TargetOption = None,
    sample: options.SampleOption = False,
    mask: options.MaskOption = None,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Watch agents play, or a saved game, with the best move and the points lost beside each move."""
    from yahtzee_agents.players.loading import PPO, pretrained_file
    from yahtzee_agents.tabletop.judged_game import play_judged_game
    from yahtzee_app.terminal.replay import Replay
    from yahtzee_env.goals import goal_of
    from yahtzee_env.support.files import writable

    if saved and (
        agents or seed is not None or rules not in (None, "official") or sample or mask is not None
    ):
        raise typer.BadParameter("a saved game has its own players, rules and dice.", param_hint="--replay")
    gif = gif and writable(gif, "--gif", ".gif")
    with running_agents(), spinner():
        if saved:
            replay = Replay.of(saved, goal_of(target))
        else:
            usual = PPO if pretrained_file(PPO, rules or "official") else "optimal"
            names = agents or [usual if target is None else "to-target"]
            seed = secrets.randbelow(10**6) if seed is None else seed
            players = load_agents(names, rules, trust, sample, mask, target)
            goal = players[0].goal if len(players) == 1 else goal_of(target)
            moves = play_judged_game(players, seed, goal)
            replay = Replay(names, [player.mode_name for player in players], seed, moves)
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
