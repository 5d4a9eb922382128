"""`yahtzee play`."""

import secrets
from pathlib import Path
from typing import Annotated

import typer

from yahtzee_app.cli import options
from yahtzee_app.cli.console import as_argument, print_json, print_warnings, say

EXAMPLE = "yahtzee play human:Ana human:Ben ppo"


def command(
    seats: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SEAT",
            help=f"Up to 8 players, in playing order: human, human:NAME, or an agent: {options.AGENT_HELP} "
            "If none is human, you take the first seat.",
        ),
    ] = None,
    real_dice: Annotated[
        bool, typer.Option("--real-dice", help="Type the rolls of real dice, with undo.")
    ] = False,
    resume: Annotated[Path | None, typer.Option(metavar="FILE", help="Continue this saved game.")] = None,
    rules: options.AgentRulesOption = None,
    seed: options.NewSeedOption = None,
    delay: options.PaceOption = options.PACE,
    data: options.DataOption = None,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Play in the terminal, alone or with people and agents, with a coach. Every move is saved."""
    from yahtzee_agents.coach.review import FORM_GAMES
    from yahtzee_agents.tabletop.files import GameFile, data_folder, past_games, saved_games
    from yahtzee_agents.tabletop.table import Table
    from yahtzee_app.terminal import seating, summary
    from yahtzee_app.terminal.controls import Controls
    from yahtzee_app.terminal.keyboard import require_terminal, sit_down

    request = seating.Request.of(seats, rules, real_dice, seed)
    if resume and request != seating.Request():
        raise typer.BadParameter("a saved game has its own seats, rules and dice.", param_hint="--resume")
    file = GameFile.open(resume) if resume else None
    require_terminal()
    folder = data_folder(data)
    unfinished, problems = saved_games(folder, lambda start: request.fits(Table(start)), seating.OFFERS)
    print_warnings(problems)
    if file:
        seating.require_safe(file, folder, trust)
    else:
        new = GameFile.new(folder, request.as_saved(secrets.randbelow(10**9), trust))
        file = seating.chosen(unfinished, new, as_json)
    if not file.table.game.over:
        controls = Controls(file, seating.agents_of(file.table, trust), problems[0] if problems else "")
        try:
            sit_down(controls, delay, as_json)
        finally:
            if file.written and not file.table.game.over:
                where = f" --data {as_argument(folder)}" if data else ""
                again = f" --resume {as_argument(file.path)}" if resume else ""
                say(f"Saved in {file.path}", stderr=True)
                say(f"To continue: yahtzee play{where}{again}", stderr=True)
    if as_json:
        print_json(summary.as_json(file))
    elif file.table.game.over:
        summary.show(file, [*past_games(folder, file, FORM_GAMES), file.table])
