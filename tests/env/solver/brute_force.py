"""Expectimax over plain cards and every sequence of faces. It shares no table or kernel with the solver."""

from collections import Counter
from functools import cache
from itertools import product

from yahtzee_env import Card


@cache
def throws(count):
    ways = Counter(tuple(sorted(faces)) for faces in product(range(1, 7), repeat=count))
    return [(faces, n / 6**count) for faces, n in ways.items()]


@cache
def after_keeping(card, keep, rolls_left):
    return sum(
        p * best(card, tuple(sorted(keep + faces)), rolls_left - 1)
        for faces, p in throws(card.rules.dice - len(keep))
    )


@cache
def best(card, dice, rolls_left):
    return max(move_values(card, dice, rolls_left).values())


def move_values(card, dice, rolls_left):
    """The points to come after each legal action."""
    values = {}
    for hold in range(2 ** len(dice) if rolls_left else 0):
        values[hold] = after_keeping(card, tuple(d for i, d in enumerate(dice) if hold >> i & 1), rolls_left)
    for box, (gained, following) in endings(card, dice).items():
        values[2 ** len(dice) + card.rules.boxes.index(box)] = gained + to_come(following)
    return values


@cache
def endings(card, dice):
    cards = {box: card.fill(box, dice) for box in card.choices(dice)}
    return {box: (after.total - card.total, forgetting_the_past(after)) for box, after in cards.items()}


def forgetting_the_past(card):
    """Lower entries other than `yahtzee` cannot affect the future, so the search need not tell them apart."""
    matters = ("ones", "twos", "threes", "fours", "fives", "sixes", "yahtzee")
    pairs = zip(card.rules.boxes, card.entries, strict=True)
    return Card(card.rules, tuple(entry if name in matters or entry is None else 0 for name, entry in pairs))


def to_come(card):
    return after_keeping(card, (), card.rules.rolls) if card.open_boxes else 0.0


@cache
def chance(card, needed, keep=(), rolls=None):
    """The best chance of `needed` more points, when all dice but `keep` are about to be rolled."""
    if needed <= 0 or not card.open_boxes:
        return float(needed <= 0)
    rolls = card.rules.rolls if rolls is None else rolls
    outcomes = ((tuple(sorted(keep + faces)), p) for faces, p in throws(card.rules.dice - len(keep)))
    return sum(p * best_chance(card, needed, dice, rolls - 1) for dice, p in outcomes)


@cache
def best_chance(card, needed, dice, rolls_left):
    return max(move_chances(card, needed, dice, rolls_left).values())


def move_chances(card, needed, dice, rolls_left):
    chances = {}
    for hold in range(2 ** len(dice) if rolls_left else 0):
        chances[hold] = chance(
            card, needed, tuple(d for i, d in enumerate(dice) if hold >> i & 1), rolls_left
        )
    for box, (gained, following) in endings(card, dice).items():
        chances[2 ** len(dice) + card.rules.boxes.index(box)] = chance(following, max(needed - gained, 0))
    return chances
