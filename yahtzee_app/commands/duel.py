"""`yahtzee duel`."""

from typing import TYPE_CHECKING, Annotated

import typer

from yahtzee_app import options
from yahtzee_app.agents import load_agents, running_agents
from yahtzee_app.console import print_json, print_table, say, showing_progress, spinner, with_error

if TYPE_CHECKING:
    from yahtzee_agents.duels import Duel

EXAMPLE = "yahtzee duel to-win optimal --games 100k"


def command(
    first: Annotated[str, typer.Argument(metavar="AGENT", help=options.AGENT_HELP)],
    second: Annotated[str, typer.Argument(metavar="RIVAL", help="Another agent.")],
    games: options.GamesOption = "10000",
    seed: options.SeedOption = 0,
    rules: options.RulesOption = "official",
    sample: options.SampleOption = False,
    mask: options.MaskOption = None,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Play two agents against each other, in pairs of games that keep the dice and swap the seats."""
    from yahtzee_agents.duels import duel

    count = options.game_count(games)
    with running_agents():
        with spinner():
            ours, theirs = load_agents([first, second], rules, trust, sample, mask)
        with showing_progress("Playing") as progress:
            result = duel(ours, theirs, count, seed, progress=progress)
    if as_json:
        print_json({"agents": [first, second], **result})
        return
    print_share(first, second, result)
    say()
    scores = map(with_error, result["mean_scores"], result["mean_score_errors"])
    illegal = (f"{count:,}" for count in result["illegal_moves"])
    rows = zip((first, second), scores, illegal, result["modes"], strict=True)
    print_table(("Agent", "Mean score", "Illegal moves", "Moves"), rows, text_columns=(0, 3))


def print_share(first: str, second: str, result: "Duel") -> None:
    played = f"{result['games']:,} games under {result['rules']}, seed {result['seed']}"
    say(f"{first} against {second}: {played}", "bold")
    say(f"  Win share  {_percent(result['win_share'], result['win_share_error'])}  (the first's; ties half)")
    say(f"  Ties       {_percent(result['tie_rate'], result['tie_rate_error'])}")
    say("  Errors are standard errors, over the pairs of games.")


def _percent(share: float, error: float | None) -> str:
    return with_error(100 * share, error and 100 * error).replace(" +/-", "% +/-") + "%"
