"""One set of rules as lookup tables, so that the browser knows no preset.

Sets of boxes, `alike` and `joker` are as in `yahtzee_env/encoding/tables.py`.
"""

import numpy as np
from numpy.typing import NDArray

from yahtzee_app.web.views.catalog import View
from yahtzee_env import Card, Rules
from yahtzee_env.boxes import FACES
from yahtzee_env.card import possible_entries
from yahtzee_env.dice import dice_tables
from yahtzee_env.drawing.scene import joker_note
from yahtzee_env.encoding.tables import box_set, tables
from yahtzee_env.rules import joker_order
from yahtzee_env.solver.judges import solution_for
from yahtzee_env.solver.sizes import card_count
from yahtzee_env.solver.solution import value_table
from yahtzee_env.solver.upper_bonus import upper_bonus_chances
from yahtzee_env.wording import entry_in_box, keep_for_players

Arrays = dict[str, NDArray[np.generic]]

MOST_CARDS = 2_000_000  # with more, a value table would take over 16 MB
UNITS = 2**32 - 1  # values are stored as whole numbers, which keeps far more digits than float32 would


def has_coach(rules: Rules) -> bool:
    return card_count(rules) <= MOST_CARDS


def scoring(rules: Rules) -> View:
    """The tables for playing: what each roll scores, and where five alike may go."""
    t = tables(rules)
    entries = {name: possible_entries(rules, name) for name in rules.boxes}
    return {
        "rolls": ["".join(map(str, roll)) for roll in dice_tables(rules.dice).rolls],
        "points": t.points.tolist(),
        "alike": t.alike.tolist(),
        "upper_boxes": t.upper_boxes,
        "bonus_box": t.bonus_box,
        "five_alike": _five_alike(rules) if t.alike.any() else None,
        "entries": [{one: entry_in_box(rules, name, one) for one in entries[name]} for name in rules.boxes],
    }


def turn(rules: Rules) -> View:
    """The tables for valuing a turn: how holds and new dice lead from one keep to another."""
    dice = dice_tables(rules.dice)
    return {
        "with_die": dice.with_die.tolist(),
        "keep_of_hold": dice.keep_of_hold.tolist(),
        "keep_words": [keep_for_players(rules, keep) for keep in dice.keeps],
    }


def values(rules: Rules) -> Arrays:
    """Each card's points to come and chance of the upper bonus, under perfect play.

    A card's row is by its open upper boxes and upper total, and its column by its open lower boxes and
    Yahtzee bonus. Multiplying a cell by `scales` gives the two figures.
    """
    solution = solution_for(rules)
    points = value_table(solution)  # [open boxes, Yahtzee bonus, upper total]
    chances = upper_bonus_chances(solution) if rules.upper_bonus else np.zeros_like(points)
    scales = np.array([max(points.max(), 1), 1]) / UNITS
    cells = np.rint(np.stack([points, chances], axis=-1) / scales).astype(np.uint32)
    upper_sets = tables(rules).upper_boxes + 1
    by_section = cells.reshape(-1, upper_sets, *cells.shape[1:]).transpose(1, 3, 0, 2, 4)
    return _compact(by_section.reshape(upper_sets * points.shape[2], -1, 2)) | {"scales": scales}


def without_repeats(rows: NDArray[np.generic]) -> tuple[NDArray[np.generic], NDArray[np.uint16]]:
    """An array's distinct rows, and which of them each row is."""
    numbers: dict[bytes, int] = {}
    which = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows], np.uint16)
    return rows[np.unique(which, return_index=True)[1]], which


def _compact(table: NDArray[np.generic]) -> Arrays:
    """A table without its repeated rows and columns: `table[r, c]` is `cells[rows[r], columns[c]]`."""
    fewer_rows, rows = without_repeats(table)
    cells, columns = without_repeats(fewer_rows.swapaxes(0, 1))
    return {"cells": np.ascontiguousarray(cells.swapaxes(0, 1)), "rows": rows, "columns": columns}


def _five_alike(rules: Rules) -> View:
    """The few cases that five alike can be in, and a table of which one it is on each card.

    A row is by the open upper boxes and the face, and a column by the open lower boxes.
    """
    t = tables(rules)
    every_box = box_set(rules, rules.boxes)
    first_box = box_set(rules, ["yahtzee"])
    numbers: dict[tuple[int, ...], int] = {}
    cases: list[View] = []
    table = np.zeros((len(t.legal), len(FACES)), np.uint8)
    for face in FACES:
        groups = [every_box, *(box_set(rules, group) for group in joker_order(rules, face))]
        own_box = sum(1 << box for box in np.flatnonzero(t.face == face).tolist())
        for open_, legal in list(enumerate(t.legal[:, face].tolist()))[1:]:
            boxes = next(group for group in groups if open_ & group == legal)
            joker = int(t.joker[open_, face])
            key = face, boxes, joker, open_ & first_box, legal & own_box, legal & ~t.upper_boxes == 0
            if key not in numbers:
                numbers[key] = len(cases)
                notes = [joker_note(_card(rules, open_, entry), (face,) * rules.dice) for entry in (0, 1)]
                cases.append({"boxes": boxes, "joker": joker, "notes": notes})  # without a bonus, and with
            table[open_, face - 1] = numbers[key]
    by_section = table.reshape(-1, t.upper_boxes + 1, len(FACES)).transpose(1, 2, 0)
    compact = _compact(by_section.reshape(-1, by_section.shape[2]))
    return {"cases": cases} | {name: array.tolist() for name, array in compact.items()}


def _card(rules: Rules, open_: int, entry: int) -> Card:
    """A card with these open boxes, and the same entry in all the others."""
    return Card(rules, tuple(None if open_ >> box & 1 else entry for box in range(len(rules.boxes))))
