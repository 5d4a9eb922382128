"""`yahtzee duel`."""

from typing import Annotated

import typer

from yahtzee_app.cli import options
from yahtzee_app.cli.agent_arguments import running_agents
from yahtzee_app.cli.console import (
    print_json,
    print_table,
    print_warnings,
    say,
    showing_progress,
    spinner,
    with_error,
)
from yahtzee_app.cli.results import origin_notes, print_win_share

EXAMPLE = "yahtzee duel to-win optimal --games 100k"


def command(
    first: Annotated[str, typer.Argument(metavar="AGENT", help=options.AGENT_HELP)],
    second: Annotated[str, typer.Argument(metavar="RIVAL", help="The agent that it plays against.")],
    games: options.GamesOption = "10000",
    seed: options.SeedOption = 0,
    rules: options.AgentRulesOption = None,
    sample: options.SampleOption = False,
    mask: options.MaskOption = None,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Play two agents against each other, in pairs of games that keep the dice and swap the seats."""
    from yahtzee_agents import duel
    from yahtzee_agents.players.loading import load_together

    count = options.game_count(games)
    with running_agents():
        with spinner():
            ours, theirs = load_together([first, second], rules, trust, sample, mask)
        with showing_progress("Playing") as progress:
            result = duel(ours, theirs, count, seed, progress=progress)
    print_warnings(result["warnings"])
    if as_json:
        print_json(result)
        return
    print_win_share(first, second, result)
    say()
    scores = map(with_error, result["mean_scores"], result["mean_score_errors"])
    illegal = (f"{count:,}" for count in result["illegal_moves"])
    rows = zip((first, second), scores, illegal, result["modes"], strict=True)
    print_table(("Agent", "Mean score", "Illegal moves", "Moves"), rows, text_columns=(0, 3))
    for note in origin_notes([(first, ours), (second, theirs)]):
        say(note)
