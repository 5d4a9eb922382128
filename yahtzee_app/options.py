"""The options that several subcommands share."""

from typing import Annotated

import typer

RULES_HELP = (
    "official, free-joker, no-joker, mohtzee, yatzy or mini, with any switches: mohtzee,full_house=25."
)
AGENT_HELP = "random, greedy, optimal, a run folder or a weights file."

RulesOption = Annotated[str, typer.Option("--rules", metavar="RULES", help=RULES_HELP)]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
