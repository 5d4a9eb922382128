"""The table as lines of text. It fits 80 by 24, and shows more cards where there is room."""

import textwrap
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from rich.text import Text

from yahtzee_agents.coach.hints import Hint, hints
from yahtzee_agents.tabletop.table import Table
from yahtzee_app import phrases
from yahtzee_app.console import printable
from yahtzee_app.terminal.controls import BOX_KEYS, DIE_KEYS, Controls
from yahtzee_env.card import Card
from yahtzee_env.dice import N_DICE, N_HOLDS
from yahtzee_env.drawing.scene import Scene, joker_note
from yahtzee_env.drawing.text import ASCII, STYLES, UNICODE, dice_lines

LABEL, COLUMN, PANEL, GAP = 17, 6, 49, 2  # widths
KEY, MOVER = "bold cyan", "bold yellow"
BEST_MOVES, ENDINGS = 3, 3


class Size(NamedTuple):
    columns: int
    rows: int
    ascii_only: bool


def screen(controls: Controls, size: Size) -> list[Text]:
    table, (_, picked) = controls.table, controls.shown
    count, seat = len(table.seats), table.game.seat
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
    return [*lines[: max(size.rows - len(footer), 0)], *footer]


def card_lines(table: Table, seats: Sequence[int], room: int, picked: str | None = None) -> list[Text]:
    """A column a seat. The mover's shows what the dice would score in each box that they may fill."""
    game, width = table.game, max(COLUMN, min((room - LABEL) // len(seats), 12))
    action = table.box_action(picked) if picked else None
    scenes = [
        Scene(
            card,
            table.dice if seat == game.seat and table.rolled else (),
            0,
            action if seat == game.seat else None,
        )
        for seat, card in enumerate(game.cards)
    ]
    lines, keys = [Text(" " * LABEL)], iter(zip(BOX_KEYS, game.rules.boxes, strict=False))
    for row in scenes[game.seat].rows():
        key, box = ("", "") if row.kind in ("bonus", "total") else next(keys)
        label = row.label if not game.over or seats == [0] else row.label.partition(" (")[0]
        style = STYLES[row.kind] if row.kind != "open" else ""
        lines.append(
            Text.assemble(
                (f"{key if box in table.choices else '':<2}", KEY), (f"{label:<{LABEL - 2}}", style)
            )
        )
    for seat in seats:
        name = Text(printable(table.seats[seat].name))
        name.truncate(width - 1, overflow="crop")
        name.align("right", width)
        lines[0].append(name.plain, MOVER if seat == game.seat and not game.over else "bold")
        for line, row in zip(lines[1:], scenes[seat].rows(), strict=True):
            offer = "green" if row.kind == "open" and row.value not in ("", "(0)") else STYLES[row.kind]
            line.append(f"{row.value or '.':>{width}}", offer)
    return lines


def why(card: Card, hint: Hint) -> str:
    """Where the turn is likely to end, and the chance of the upper bonus."""
    ends = [f"{phrases.ending(card.rules, e)} {phrases.percent(e.chance)}" for e in hint.endings[:ENDINGS]]
    parts = [f"Ends in {', '.join(ends)}."] if hint.action < N_HOLDS else []
    if hint.bonus_chance is not None:
        parts.append(f"Upper bonus {phrases.percent(hint.bonus_chance)}.")
    return " ".join(parts)


def _standings(table: Table, columns: int) -> list[Text]:
    lines = [Text(table.saved.rules + ", real dice" * table.saved.real_dice, "dim")]
    for number, (seat, card) in enumerate(zip(table.seats, table.game.cards, strict=True)):
        entry = Text(f"{printable(seat.name)} {card.total}", MOVER if number == table.game.seat else "")
        if lines[-1].cell_len + entry.cell_len + 3 > columns:
            lines.append(entry)
        else:
            lines[-1] = Text.assemble(lines[-1], "   ", entry)
    return lines


def _panel(controls: Controls, ascii_only: bool) -> list[Text]:
    table, game, (held, _) = controls.table, controls.table.game, controls.shown
    scene = Scene(game.card, table.dice, game.rolls_left, sum(1 << place for place in set(held)))
    if game.over:
        status = phrases.result(table)
    elif table.rolled:
        status = f"{table.mover.name}: {scene.status}"
    else:
        status = f"{table.mover.name}: Turn {game.turn + 1} of {len(game.rules.boxes)}, to roll"
    lines = [Text(printable(status), "bold")]
    if table.dice:
        *faces, marks = dice_lines(scene, ASCII if ascii_only else UNICODE)
        if controls.person_to_move and table.rolled and game.rolls_left and controls.typed is None:
            marks = Text(" ").join(
                Text(f"{f'{key} held' if place in held else key:^9}", MOVER if place in held else KEY)
                for place, key in enumerate(DIE_KEYS)
            )
        lines += [*(faces if table.rolled else (Text(face.plain, "dim") for face in faces)), marks]
    if controls.typed is not None:
        due = f"the {N_DICE - len(table.kept)} rolled" if table.kept else "the five dice"
        return [*lines, Text(), Text.assemble(f"Type {due}: ", (" ".join(controls.typed) + "_", MOVER))]
    if table.rolled and (note := joker_note(game.card, table.dice)):
        lines += _wrapped(note, "bold magenta")
    return [*lines, *_coach(controls)] if controls.coaching else lines


def _coach(controls: Controls) -> list[Text]:
    table, card, (_, picked) = controls.table, controls.table.game.card, controls.shown
    ranked = hints(card, table.game.position)
    yours = next((hint for hint in ranked if hint.action == table.action_in_hand(picked)), None)

    def row(mark: str, hint: Hint, style: str = "") -> Text:
        move = phrases.move(card, table.dice, hint.action)
        return Text(f"{mark:<7}{move:<26}{hint.expected_score:>7.1f}{phrases.loss(hint.loss):>9}", style)

    best, *others = ranked[:BEST_MOVES]
    lines = [Text(f"{'Coach':<7}{'Move':<26}{'Expect':>7}{'Loss':>9}", "underline")]
    lines += [
        row("Yours" if yours is best else "Best", best, "bold green"),
        *_wrapped(why(card, best), "green", 2),
    ]
    if yours and yours is not best:
        lines += [row("Yours", yours, MOVER), *_wrapped(why(card, yours), "yellow", 2)]
    return [*lines, *(row("", hint) for hint in others if hint is not yours)]


def _wrapped(text: str, style: str, indent: int = 0) -> list[Text]:
    return [Text(" " * indent + line, style) for line in textwrap.wrap(text, PANEL - indent)]


def _keys(controls: Controls, more_cards: bool) -> Text:
    table, (_, picked) = controls.table, controls.shown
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
        keys = {"Enter": f"score {phrases.move(table.game.card, table.dice, table.box_action(picked))}"}
        keys |= {"Esc": "back", "?": "coach"}
    elif controls.person_to_move:
        keys = {"1-5": "hold", "Space": "roll"} if table.game.rolls_left else {}
        keys |= {f"a-{BOX_KEYS[len(table.game.rules.boxes) - 1]}": "pick a box", "?": "coach"}
    if table.can_undo:
        keys["u"] = "undo"
    if more_cards or controls.all_cards:
        keys["Tab"] = "dice" if controls.all_cards else "cards"
    return Text("  ").join(
        Text.assemble((key, KEY), f" {does}") for key, does in (keys | {"q": "quit"}).items()
    )
