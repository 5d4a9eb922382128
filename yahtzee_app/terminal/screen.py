"""A game in progress as lines of text. It fits 80 by 24, and shows more cards where there is room."""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from yahtzee_agents.coach.hints import Hint, hints
from yahtzee_agents.tabletop.names import MAX_NAME
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.cli import phrases
from yahtzee_app.cli.console import printable
from yahtzee_app.terminal.controls import BOX_KEYS, DIE_KEYS, Controls
from yahtzee_env.boxes import NUMBERS
from yahtzee_env.card import Card
from yahtzee_env.drawing.scene import Scene, joker_note
from yahtzee_env.drawing.text import ASCII, STYLES, UNICODE, dice_lines
from yahtzee_env.encoding.actions import action_layout
from yahtzee_env.wording import move_for_players

COLUMNS, ROWS = 80, 24
BOXES_IN_ROWS = 15  # a longer card needs a row more for each box
LABEL, COLUMN, PANEL, GAP = 17, 6, 49, 2  # widths
KEY = "bold cyan"
MOVER = "bold yellow"
BEST_MOVES = 3
ENDINGS = 3


class Size(NamedTuple):
    columns: int
    rows: int
    ascii_only: bool


def screen(controls: Controls, size: Size) -> list[Text]:
    table = controls.table
    (_, picked) = controls.shown
    count = len(table.seats)
    seat = table.game.seat
    fitting = max((size.columns - LABEL - GAP - PANEL) // COLUMN, 1)
    if controls.all_cards:
        body = card_lines(table, range(count), size.columns, picked)
    else:
        seats = range(count) if count <= fitting else [(seat + n) % count for n in range(fitting)]
        cards = card_lines(table, seats, size.columns - GAP - PANEL, picked)
        gap = Text(" " * cards[0].cell_len)
        pairs = zip_longest(cards, _panel(controls, size.ascii_only))
        body = [Text.assemble(left or gap, " " * GAP, right or "") for left, right in pairs]
    notes = [Text(line, "bold red") for line in textwrap.wrap(printable(controls.message), size.columns)]
    footer = [*(notes or [Text(printable(phrases.last_box(table) or ""))]), _keys(controls, count > fitting)]
    lines = [*_standings(table, size.columns), Text(), *body, Text()]
    rows = ROWS + max(len(table.game.rules.boxes) - BOXES_IN_ROWS, 0)
    if size.columns < COLUMNS or size.rows < min(len(lines) + 1, rows):
        footer.append(Text(f"Enlarge the window to {COLUMNS} by {rows} to see it all.", "bold red"))
    return [*lines[: max(size.rows - len(footer), 0)], *footer]


def card_lines(table: Table, seats: Sequence[int], room: int, picked: str | None = None) -> list[Text]:
    """The cards, a column each. The mover's shows what the dice would score in each legal box."""
    game = table.game
    width = max(COLUMN, min((room - LABEL) // len(seats), 12))
    moving = Scene(
        game.card, table.dice if table.rolled else (), 0, table.box_action(picked) if picked else None
    )
    keys = iter(zip(BOX_KEYS, game.rules.boxes, strict=False))
    choices = table.choices
    header = Text()
    lines = []
    for label, _, kind in moving.rows():
        key, box = ("", "") if kind in ("bonus", "total") else next(keys)
        if game.over and len(seats) > 1:
            label = label.partition(" (")[0]  # the upper total is one seat's
        style = "" if kind == "open" else STYLES[kind]
        lines.append(
            Text.assemble((f"{key if box in choices else '':<2}", KEY), (f"{label:<{LABEL - 2}}", style))
        )
    for seat in seats:
        space = width + (LABEL if seat == seats[0] else 0)  # the first name may run over the labels
        name = _cut(table.seats[seat].name, space - 1)
        moves = seat == game.seat and not game.over
        header.append(" " * (space - cell_len(name)) + name, MOVER if moves else "bold")
        scene = moving if moves else Scene(game.cards[seat], (), 0)
        for line, (_, value, kind) in zip(lines, scene.rows(), strict=True):
            scores = kind == "open" and value not in ("", "(0)")
            line.append(f"{value or '.':>{width}}", "green" if scores else STYLES[kind])
    return [header, *lines]


def why(card: Card, hint: Hint) -> str:
    """Where the turn is likely to end, and the chance of the upper bonus."""
    ends = [f"{phrases.ending(card.rules, e)} {phrases.percent(e.chance)}" for e in hint.endings[:ENDINGS]]
    parts = [f"Ends in {', '.join(ends)}."] if action_layout(card.rules).is_hold(hint.action) else []
    if hint.upper_bonus_chance is not None:
        parts.append(f"Upper bonus {phrases.percent(hint.upper_bonus_chance)}.")
    return " ".join(parts)


def _standings(table: Table, columns: int) -> list[Text]:
    lines = [Text(phrases.rules_and_dice(table), "dim")]
    for number, (seat, card) in enumerate(zip(table.seats, table.game.cards, strict=True)):
        entry = Text(
            f"{_cut(seat.name, columns // min(len(table.seats), 4) - 10)} {card.total}",
            MOVER if number == table.game.seat else "",
        )
        if lines[-1].cell_len + entry.cell_len + 3 > columns:
            lines.append(entry)
        else:
            lines[-1] = Text.assemble(lines[-1], "   ", entry)
    return lines


def _panel(controls: Controls, ascii_only: bool) -> list[Text]:
    table = controls.table
    game = controls.table.game
    (held, _) = controls.shown
    scene = Scene(game.card, table.dice, game.rolls_left, sum(1 << place for place in set(held)))
    stage = scene.status if table.rolled else f"Turn {game.turn + 1} of {len(game.rules.boxes)}, to roll"
    status = phrases.result(table) if game.over else f"{_cut(table.mover.name, MAX_NAME)}: {stage}"
    lines = [Text(_cut(status, PANEL), "bold")]
    if table.dice:
        *faces, marks = dice_lines(scene, ASCII if ascii_only else UNICODE)
        if controls.person_to_move and table.rolled and game.rolls_left and controls.typed is None:
            width = (faces[0].cell_len + 1) // len(table.dice) - 1
            marks = Text(" ").join(
                Text(f"{f'{key} held' if place in held else key:^{width}}", MOVER if place in held else KEY)
                for place, key in enumerate(DIE_KEYS[: len(table.dice)])
            )
        lines += [*(faces if table.rolled else (Text(face.plain, "dim") for face in faces)), marks]
    if controls.typed is not None:
        due = (
            f"the {game.rules.dice - len(table.kept)} rolled"
            if table.kept
            else f"the {NUMBERS[game.rules.dice]} dice"
        )
        return [*lines, Text(), Text.assemble(f"Type {due}: ", (" ".join(controls.typed) + "_", MOVER))]
    if table.rolled and (note := joker_note(game.card, table.dice)):
        lines += _wrapped(note, "bold magenta")
    return [*lines, *_coach(controls)] if controls.coaching else lines


def _coach(controls: Controls) -> list[Text]:
    table = controls.table
    card = controls.table.game.card
    (_, picked) = controls.shown
    ranked = hints(card, table.game.position)
    yours = next((hint for hint in ranked if hint.action == table.action_in_hand(picked)), None)

    def row(mark: str, hint: Hint, style: str = "") -> Text:
        move = move_for_players(card, table.dice, hint.action)
        return Text(f"{mark:<7}{move:<26}{hint.expected_score:>7.1f}{phrases.regret(hint.regret):>9}", style)

    best, *others = ranked[:BEST_MOVES]
    lines = [Text(f"{'Coach':<7}{'Move':<26}{'Expect':>7}{'Loss':>9}", "underline")]
    lines += [
        row("Yours" if yours is best else "Best", best, "bold green"),
        *_wrapped(why(card, best), "green", 2),
    ]
    if yours and yours is not best:
        lines += [row("Yours", yours, MOVER), *_wrapped(why(card, yours), "yellow", 2)]
    return [*lines, *(row("", hint) for hint in others if hint is not yours)]


def _cut(name: str, cells: int) -> str:
    return set_cell_size(printable(name), max(cells, 1)).rstrip()


def _wrapped(text: str, style: str, indent: int = 0) -> list[Text]:
    return [Text(" " * indent + line, style) for line in textwrap.wrap(text, PANEL - indent)]


def _keys(controls: Controls, more_cards: bool) -> Text:
    table = controls.table
    (_, picked) = controls.shown
    keys: dict[str, str] = {}
    if table.game.over:
        keys["Enter"] = "review"
    elif controls.typed is not None:
        keys = {"1-6": "faces", "Enter": "done", "Backspace": "erase"} | (
            {"Esc": "back"} if table.rolled else {}
        )
    elif controls.person_to_move and not table.rolled:
        keys["Space"] = "roll"
    elif controls.person_to_move and picked:
        keys = {"Enter": f"score {move_for_players(table.game.card, table.dice, table.box_action(picked))}"}
        keys |= {"Esc": "back", "?": "coach"}
    elif controls.person_to_move:
        keys = {f"1-{table.game.rules.dice}": "hold", "Space": "roll"} if table.game.rolls_left else {}
        keys |= {f"a-{BOX_KEYS[len(table.game.rules.boxes) - 1]}": "pick a box", "?": "coach"}
    if table.can_undo:
        keys["u"] = "undo"
    if more_cards or controls.all_cards:
        keys["Tab"] = "dice" if controls.all_cards else "cards"
    return Text("  ").join(
        Text.assemble((key, KEY), f" {does}") for key, does in (keys | {"q": "quit"}).items()
    )
