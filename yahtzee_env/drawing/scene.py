"""What a drawing shows, whatever it is drawn on."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from yahtzee_env.boxes import UPPER, Dice
from yahtzee_env.card import Card
from yahtzee_env.dice import HELD, N_HOLDS
from yahtzee_env.rules import sheet

Kind = Literal["filled", "open", "chosen", "bonus", "total"]

# Each face's pips, as (row, column) on a grid of three by three.
_DIAGONAL, _CORNERS = {(0, 2), (2, 0)}, {(0, 0), (0, 2), (2, 0), (2, 2)}
PIPS = {
    1: {(1, 1)},
    2: _DIAGONAL,
    3: _DIAGONAL | {(1, 1)},
    4: _CORNERS,
    5: _CORNERS | {(1, 1)},
    6: _CORNERS | {(1, 0), (1, 2)},
}


class Row(NamedTuple):
    label: str
    value: str
    kind: Kind


class Scene(NamedTuple):
    card: Card
    dice: Dice  # none while another player moves
    rolls_left: int
    action: int | None = None  # the move about to be made, to highlight

    @property
    def held(self) -> list[bool]:
        hold = self.action if self.action is not None and self.action < N_HOLDS else 0
        return HELD[hold][: len(self.dice)]

    @property
    def status(self) -> str:
        if not self.card.open_boxes:
            return f"Game over: {self.card.total} points"
        rolls = ("no rolls", "1 roll", "2 rolls")[self.rolls_left]
        return f"Turn {len(self.card.filled) + 1} of {len(self.card.entries)}, {rolls} left"

    def rows(self) -> list[Row]:
        """The card from top to bottom. An open box shows, in brackets, what the dice would score there."""
        card, rules, choices = self.card, self.card.rules, self.card.choices(self.dice) if self.dice else {}
        rows = []
        for action, (box, entry) in enumerate(zip(sheet(rules).values(), card.entries, strict=True), N_HOLDS):
            if entry is not None:
                rows.append(Row(box.label, str(entry), "filled"))
            elif action == self.action:
                rows.append(Row(box.label, str(choices[box.name]), "chosen"))
            else:
                rows.append(Row(box.label, f"({choices[box.name]})" if box.name in choices else "", "open"))
            if box.face == 6 and rules.upper_bonus:
                label = f"Bonus ({card.upper_total}/{rules.upper_threshold})"
                rows.append(Row(label, str(card.upper_bonus), "bonus"))
        if rules.yahtzee_bonus:
            label = f"{sheet(rules)['yahtzee'].label} bonus"
            rows.append(Row(label, str(card.yahtzee_bonuses * rules.yahtzee_bonus), "bonus"))
        return [*rows, Row("Total", str(card.total), "total")]


class MatchScene(NamedTuple):
    names: Sequence[str]  # a seat each, as are the cards
    cards: Sequence[Card]
    seat: int  # whose dice these are
    dice: Dice
    rolls_left: int

    @property
    def scenes(self) -> list[Scene]:
        return [
            Scene(card, self.dice if seat == self.seat else (), self.rolls_left)
            for seat, card in enumerate(self.cards)
        ]

    @property
    def status(self) -> str:
        if any(card.open_boxes for card in self.cards):
            return f"{self.names[self.seat]}: {self.scenes[self.seat].status}"
        return f"Game over. {verdict(self.names, [card.total for card in self.cards])}"


def joker_note(card: Card, dice: Dice) -> str | None:
    """For five alike once the `yahtzee` box is filled: where it may go and why, and any bonus."""
    rules = card.rules
    if len(set(dice)) != 1 or "yahtzee" not in card.filled:
        return None
    own, choices, notes = UPPER[dice[0] - 1], card.choices(dice), []
    if card.bonus_active:
        notes.append(f"{sheet(rules)['yahtzee'].label} bonus: +{rules.yahtzee_bonus}!")
    if rules.joker == "none":
        return " ".join(notes) or None
    if own.name in choices and rules.joker == "forced":
        notes.append(f"Joker: five {dice[0]}s must go in {own.label} while it is open.")
    elif own.name in choices:
        notes.append(f"No joker while {own.label} is open: each box scores these dice as usual.")
    elif all(sheet(rules)[name].face for name in choices):
        notes.append(f"Joker: {own.label} and the lower boxes are filled, so an upper box takes a zero.")
    else:
        verb = "must" if rules.joker == "forced" else "may"
        notes.append(f"Joker: {own.label} is filled, so it {verb} go in a lower box, for full points.")
    return " ".join(notes)


def verdict(names: Sequence[str], totals: Sequence[int]) -> str:
    winners = [name for name, total in zip(names, totals, strict=True) if total == max(totals)]
    return f"{'Tied' if winners[1:] else 'Winner'}: {', '.join(winners)}, with {max(totals)}"
