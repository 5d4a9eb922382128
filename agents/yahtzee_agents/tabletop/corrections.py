"""Putting right one turn of a game with real dice, and leaving every other turn as it was."""

from yahtzee_agents.tabletop.saved import MOST_CORRECTIONS, Correction, Throw, rolls_and_boxes
from yahtzee_agents.tabletop.table import Table
from yahtzee_env.boxes import Dice
from yahtzee_env.errors import InputError
from yahtzee_env.rules import sheet
from yahtzee_env.support.parsing import read_box, read_faces

BREAKS_A_JOKER = "That would put five alike where the joker's rules forbid it, so nothing was changed."


def corrected(table: Table, seat: int, box: str, faces: str, to: str) -> Table:
    """The table as if the turn that filled `box` had ended on these faces, and had filled the box `to`."""
    rules = table.game.rules
    box, to = read_box(box, rules.boxes), read_box(to, rules.boxes)
    dice = read_faces(faces)
    filled = table.game.cards[seat].filled
    if not (table.saved.real_dice and table.seats[seat].person):
        raise InputError("Only a box that was filled with real dice can be corrected.")
    if len(dice) != rules.dice:
        raise InputError(f"A box takes {rules.dice} dice, not {len(dice)}.")
    if box not in filled:
        raise InputError(f"{sheet(rules)[box].label} is not filled.")
    if to != box and to in filled:
        raise InputError(f"{sheet(rules)[to].label} is filled already.")
    throws = table.saved.throws
    index = list(zip(table.throwers, (throw.box for throw in throws), strict=True)).index((seat, box))
    if index and throws[index - 1].box is None:
        before, dice = _fitted(throws[index - 1], dice)
        return _replaced(table, index - 1, before, throws[index].but(dice=dice, box=to))
    return _replaced(table, index, throws[index].but(dice=dice, box=to))


def with_dice_changed(table: Table, faces: str | None) -> Table:
    """The table with these faces in place of the roll that has just been entered."""
    earlier = table.saved.throws[:-1]
    again = Table(table.saved.but(throws=earlier)).roll(faces)
    return _replaced(table, len(earlier), again.saved.throws[-1])


def _replaced(table: Table, index: int, *throws: Throw) -> Table:
    """The table with other throws from this index on. It keeps those that they replace, for an undo."""
    saved = table.saved
    replaced = saved.throws[index : index + len(throws)]
    correction = Correction(after=len(rolls_and_boxes(saved.throws)), at=index, throws=replaced)
    corrections = (*saved.corrections, correction)[-MOST_CORRECTIONS:]
    try:
        return Table(saved.with_throws_at(index, throws).but(corrections=corrections))
    except InputError:
        raise InputError(BREAKS_A_JOKER) from None


def _fitted(before: Throw, faces: Dice) -> tuple[Throw, Dice]:
    """Fit corrected faces to the throw before: drop its holds that they lack, and keep the rest in place."""
    rolled = list(faces)
    held = []
    for place in before.held:
        if before.dice[place] in rolled:
            rolled.remove(before.dice[place])
            held.append(place)
    dice = tuple(face if place in held else rolled.pop(0) for place, face in enumerate(before.dice))
    return before.but(held=tuple(held)), dice
