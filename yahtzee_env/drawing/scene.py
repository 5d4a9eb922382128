"""What a drawing shows, whatever it is drawn on."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from yahtzee_env.boxes import UPPER, Dice
from yahtzee_env.card import Card
from yahtzee_env.dice import held
from yahtzee_env.encoding.actions import HOLD_NONE, action_layout, box_action
from yahtzee_env.rules import sheet
from yahtzee_env.winners import winning_seats

Kind = Literal["filled", "open", "chosen", "bonus", "total"]

WINNER = "Winner: {names}, with {total}"
TIED = "Tied: {names}, with {total}"

# Each face's pips, as (row, column) on a grid of three by three.
_DIAGONAL = {(0, 2), (2, 0)}
_CORNERS = {(0, 0), (0, 2), (2, 0), (2, 2)}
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
    """One player's card and dice."""

    card: Card
    dice: Dice  # none while another player moves
    rolls_left: int
    action: int | None = None  # the move about to be made, to highlight

    @property
    def held(self) -> list[bool]:
        """Whether the highlighted move holds each die."""
        hold = HOLD_NONE
        if self.action is not None and action_layout(self.card.rules).is_hold(self.action):
            hold = self.action
        return held(hold, len(self.dice))

    @property
    def status(self) -> str:
        if not self.card.open_boxes:
            return f"Game over: {self.card.total} points"
        rolls = {0: "no rolls", 1: "1 roll"}.get(self.rolls_left, f"{self.rolls_left} rolls")
        return f"Turn {len(self.card.filled) + 1} of {len(self.card.entries)}, {rolls} left"

    def rows(self) -> list[Row]:
        """The card from top to bottom. An open box shows, in brackets, what the dice would score there."""
        card = self.card
        rules = card.rules
        choices = card.choices(self.dice) if self.dice else {}
        rows = []
        last_upper = [box for box in sheet(rules).values() if box.face][-1:]
        for box, entry in zip(sheet(rules).values(), card.entries, strict=True):
            if entry is not None:
                rows.append(Row(box.label, str(entry), "filled"))
            elif self.action == box_action(rules, box.name):
                rows.append(Row(box.label, str(choices[box.name]), "chosen"))
            else:
                rows.append(Row(box.label, f"({choices[box.name]})" if box.name in choices else "", "open"))
            if box in last_upper and rules.upper_bonus:
                label = f"Bonus ({card.upper_total}/{rules.upper_threshold})"
                rows.append(Row(label, str(card.upper_bonus), "bonus"))
        if rules.yahtzee_bonus:
            label = f"{sheet(rules)['yahtzee'].label} bonus"
            rows.append(Row(label, str(card.yahtzee_bonuses * rules.yahtzee_bonus), "bonus"))
        return [*rows, Row("Total", str(card.total), "total")]


class MatchScene(NamedTuple):
    """Every player's card, and the dice of one of them."""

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
        return f"Game over. {announce_winners(self.names, [card.total for card in self.cards])}"


def joker_note(card: Card, dice: Dice) -> str | None:
    """Explain where five alike may go once the `yahtzee` box is filled, and any Yahtzee bonus."""
    rules = card.rules
    if len(set(dice)) != 1 or "yahtzee" not in card.filled:
        return None
    own = UPPER[dice[0] - 1]  # the upper box of the dice's face
    choices = card.choices(dice)
    notes = []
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


def announce_winners(names: Sequence[str], totals: Sequence[int]) -> str:
    """A finished game's result, like `Winner: Ana, with 254`."""
    seats = winning_seats(totals)
    sentence = WINNER if len(seats) == 1 else TIED
    return sentence.format(names=", ".join(names[seat] for seat in seats), total=totals[seats[0]])
