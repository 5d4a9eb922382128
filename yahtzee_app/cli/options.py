"""The options that several subcommands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

RULES_HELP = (
    "The rules: official, free-joker, no-joker, mohtzee, yatzy, maxi-yatzy, yacht, yacht-dice, upper "
    "or mini, with any switches, as in mohtzee,full_house=25 or official,rolls=2."
)
AGENT_HELP = (
    "random, greedy, optimal, to-win, to-target, ppo, ppo-to-win, a run folder, a weights file, "
    "a Stable-Baselines3 .zip, or file.py:name."
)
MAX_DELAY = 60
PACE = 0.6


def checked_delay(seconds: float | None) -> float | None:
    if seconds is not None and not 0 <= seconds <= MAX_DELAY:
        raise typer.BadParameter(f"give 0 to {MAX_DELAY} seconds, not {seconds}.")
    return seconds


RulesOption = Annotated[str, typer.Option("--rules", metavar="RULES", help=RULES_HELP)]
AgentRulesOption = Annotated[
    str | None,
    typer.Option(
        "--rules",
        metavar="RULES",
        help=RULES_HELP,
        show_default="those that the agent learned, or else official",
    ),
]
TargetOption = Annotated[
    Any,  # Typer cannot spell `goal_of`'s argument, which is a number or a name
    typer.Option(
        "--target",
        metavar="N",
        parser=lambda text: int(text) if text.lstrip("+-").isdecimal() else text,
        help="Go by the chance of a final score of N or more.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
GamesOption = Annotated[
    str, typer.Option("--games", metavar="N", help="How many games to play, such as 100000 or 100k.")
]
SeedOption = Annotated[
    int,
    typer.Option("--seed", metavar="N", help="Which dice to play. Agents on one seed meet the same luck."),
]
NewSeedOption = Annotated[
    int | None,
    typer.Option(
        "--seed",
        metavar="N",
        help="Which dice to play. The same seed gives the same luck.",
        show_default="new each time",
    ),
]
SampleOption = Annotated[
    bool,
    typer.Option(
        "--sample", help="Sample moves from the agent's probabilities, rather than play the most likely."
    ),
]
MaskOption = Annotated[
    bool | None,
    typer.Option(
        "--mask/--no-mask",
        help="Whether the agent may choose only among legal moves.",
        show_default="as it was trained",
    ),
]
TrustOption = Annotated[
    bool,
    typer.Option(
        "--trust", help="Allow stored code to run: a run's own hooks, or a .zip that must be unpickled."
    ),
]
PaceOption = Annotated[
    float,
    typer.Option(
        "--delay",
        metavar="SECONDS",
        callback=checked_delay,
        help="The pause at each step of an agent's turn.",
    ),
]
DataOption = Annotated[
    Path | None,
    typer.Option(
        "--data", metavar="DIR", help="The folder where games are kept.", show_default="your data folder"
    ),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a setting of the config. Repeat it for more."),
]


def setting(text: str) -> tuple[str, str]:
    """The key and the value of one `--set`."""
    key, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"write it like steps=2M, not {text!r}.", param_hint="--set")
    return key.strip(), value.strip()


def game_count(text: str) -> int:
    """The number that `--games` gives."""
    from yahtzee_agents.configuration.settings import read_whole
    from yahtzee_env.errors import whole_number

    return whole_number("--games", read_whole(text), 1)
