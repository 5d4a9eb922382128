"""The options that several subcommands share."""

from typing import Annotated

import typer

RULES_HELP = (
    "official, free-joker, no-joker, mohtzee, yatzy or mini, with any switches: mohtzee,full_house=25."
)
AGENT_HELP = "random, greedy, optimal, ppo, a run folder or a weights file."

RulesOption = Annotated[str, typer.Option("--rules", metavar="RULES", help=RULES_HELP)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override a setting. Repeat it for more."),
]


def setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"write it like steps=2M, not {text!r}.", param_hint="--set")
    return key.strip(), value.strip()
