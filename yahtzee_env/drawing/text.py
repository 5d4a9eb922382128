"""A scene in characters: plain ASCII, or in colour for a terminal."""

import textwrap
from collections.abc import Iterable
from itertools import zip_longest

from rich.console import Console
from rich.text import Text

from yahtzee_env.drawing.scene import PIPS, Kind, MatchScene, Scene

COLUMNS = 80
CARD_WIDTH = 22
CARDS_A_ROW = 3
WIDE_DICE = 5  # more than this are drawn narrower, to fit beside the card
STYLES: dict[Kind, str] = {
    "filled": "",
    "open": "dim",
    "chosen": "bold black on yellow",
    "bonus": "cyan",
    "total": "bold",
}
# The pip, the two edges, and the four corners.
ASCII, UNICODE = "o-|++++", "●─│╭╮╰╯"


def card_lines(scene: Scene, marks: str) -> list[Text]:
    _, across, down, top_left, top_right, bottom_left, bottom_right = list(marks)
    lines = [Text(top_left + across * (CARD_WIDTH + 2) + top_right)]
    for label, value, kind in scene.rows():
        lines.append(
            Text.assemble(down, (f" {label}{value:>{CARD_WIDTH - len(label)}} ", STYLES[kind]), down)
        )
    return [*lines, Text(bottom_left + across * (CARD_WIDTH + 2) + bottom_right)]


def dice_lines(scene: Scene, marks: str) -> list[Text]:
    pip, across, down, top_left, top_right, bottom_left, bottom_right = list(marks)
    margin = " " if len(scene.dice) <= WIDE_DICE else ""
    inside = 5 + 2 * len(margin)
    dice = []
    for face, held in zip(scene.dice, scene.held, strict=True):
        pips = (
            " ".join(pip if (row, column) in PIPS[face] else " " for column in range(3)) for row in range(3)
        )
        lines = [
            top_left + across * inside + top_right,
            *(f"{down}{margin}{row}{margin}{down}" for row in pips),
            bottom_left + across * inside + bottom_right,
            f"{'held' if held else '':^{inside + 2}}",
        ]
        dice.append([Text(line, "bold yellow" if held else "") for line in lines])
    return [Text(" ").join(parts) for parts in zip(*dice, strict=True)]


def rich_text(scene: Scene, ascii_only: bool, notes: Iterable[Text] = ()) -> Text:
    """The card, and beside it the dice with any notes below them."""
    marks = ASCII if ascii_only else UNICODE
    beside = [Text(scene.status, "bold"), *dice_lines(scene, marks), *notes]
    gap = Text(" " * (CARD_WIDTH + 4))
    lines = [
        Text.assemble(left or gap, "  ", right or "")
        for left, right in zip_longest(card_lines(scene, marks), beside)
    ]
    return _joined(lines)


def match_text(match: MatchScene, ascii_only: bool) -> Text:
    """The dice, and below them the cards, as many in a row as 80 columns take."""
    marks = ASCII if ascii_only else UNICODE
    scenes = match.scenes
    status = [Text(line, "bold") for line in textwrap.wrap(match.status, COLUMNS)]  # a tie names everyone
    lines = [*status, *dice_lines(scenes[match.seat], marks)]
    cards = [
        [
            Text(f"{'>' if seat == match.seat else ' '} {name:<{CARD_WIDTH + 2}}", "bold"),
            *card_lines(scene, marks),
        ]
        for seat, (name, scene) in enumerate(zip(match.names, scenes, strict=True))
    ]
    for first in range(0, len(cards), CARDS_A_ROW):
        lines += map(Text(" ").join, zip(*cards[first : first + CARDS_A_ROW], strict=True))
    return _joined(lines)


def plain_text(scene: Scene | MatchScene) -> str:
    return _text(scene, ascii_only=True).plain + "\n"


def show(scene: Scene | MatchScene) -> None:
    console = Console()
    console.print(_text(scene, console.options.ascii_only), soft_wrap=True)


def _text(scene: Scene | MatchScene, ascii_only: bool) -> Text:
    return rich_text(scene, ascii_only) if isinstance(scene, Scene) else match_text(scene, ascii_only)


def _joined(lines: list[Text]) -> Text:
    for line in lines:
        line.rstrip()
    return Text("\n", no_wrap=True, overflow="crop").join(lines)
