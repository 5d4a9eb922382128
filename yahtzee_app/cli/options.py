"""The options that several subcommands share."""

from pathlib import Path
from typing import Annotated

import typer

RULES_HELP = (
    "official, free-joker, no-joker, mohtzee, yatzy or mini, with any switches: mohtzee,full_house=25."
)
AGENT_HELP = (
    "random, greedy, optimal, to-win, ppo, ppo-to-win, a run folder, a weights file, "
    "a Stable-Baselines3 .zip, or file.py:name."
)
MAX_DELAY = 60
PACE = 0.6


def checked_delay(seconds: float | None) -> float | None:
    if seconds is not None and not 0 <= seconds <= MAX_DELAY:
        raise typer.BadParameter(f"give 0 to {MAX_DELAY} seconds, not {seconds}.")
    return seconds


RulesOption = Annotated[str, typer.Option("--rules", metavar="RULES", help=RULES_HELP)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
GamesOption = Annotated[str, typer.Option("--games", metavar="N", help="How many games: 100000 or 100k.")]
SeedOption = Annotated[int, typer.Option("--seed", help="Agents on one seed meet the same luck.")]
SampleOption = Annotated[
    bool, typer.Option("--sample", help="Sample moves, rather than play the most likely.")
]
MaskOption = Annotated[
    bool | None,
    typer.Option("--mask/--no-mask", help="Whether to mask illegal moves.", show_default="as it was trained"),
]
TrustOption = Annotated[
    bool, typer.Option("--trust", help="Unpickle a .zip if need be. That can run any code.")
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
    typer.Option("--data", metavar="DIR", help="Where games are kept.", show_default="your data folder"),
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a setting. Repeat it for more."),
]


def setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"write it like steps=2M, not {text!r}.", param_hint="--set")
    return key.strip(), value.strip()


def game_count(text: str) -> int:
    from yahtzee_agents.config import read_whole
    from yahtzee_env.errors import whole_number

    return whole_number("--games", read_whole(text), 1)
