"""How large a game is to solve, and telling the user when that will take long.

The messages go to the logger `yahtzee_env.solver`, which Python prints on standard error by default.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

from yahtzee_env.dice import dice_tables
from yahtzee_env.encoding.states import Mask
from yahtzee_env.encoding.tables import upper_section
from yahtzee_env.errors import InputError
from yahtzee_env.rules import Rules, sheet

SECONDS_A_KEEP = 1.2e-9  # for each card and roll of a turn, on a laptop's two cores
LONG_SECONDS = 4  # an estimate above this is announced, since a slower machine may take over ten
PROGRESS_SECONDS = 5
MANY_CARDS = 4_000_000  # above this, there is no room for a distribution of points on every card


def table_shape(rules: Rules) -> tuple[int, int, int]:
    """The shape of a value table: [open boxes, Yahtzee bonus, upper total]."""
    return 2 ** len(rules.boxes), 2 if rules.yahtzee_bonus else 1, rules.upper_threshold + 1


def distinct_totals(rules: Rules) -> Mask:
    """[open upper boxes, upper total]: whether a card with these is one that stands for its group."""
    section = upper_section(rules)
    distinct = section.possible & section.contested
    distinct[:, -1] = True
    return distinct


@lru_cache(maxsize=64)
def card_count(rules: Rules) -> int:
    """How many cards the solver tells apart, the full one included."""
    lower_sets = 2 ** sum(not box.face for box in sheet(rules).values())
    with_bonus = lower_sets // 2 if rules.yahtzee_bonus else 0
    return int(distinct_totals(rules).sum() * (lower_sets + with_bonus))


def seconds_to_solve(rules: Rules) -> float:
    """A rough estimate."""
    return card_count(rules) * dice_tables(rules.dice).n_keeps * rules.rolls * SECONDS_A_KEEP


def is_slow_to_solve(rules: Rules) -> bool:
    return seconds_to_solve(rules) > LONG_SECONDS


def has_many_cards(rules: Rules) -> bool:
    """Whether exact evaluation and playing to win are out of reach."""
    return card_count(rules) > MANY_CARDS or len(rules.boxes) > 17


def require_few_cards(rules: Rules, what: str) -> None:
    """Raise unless there is room for `what`, which keeps a distribution of points for every card."""
    if has_many_cards(rules):
        raise InputError(
            f"{what} keeps a distribution of points for every card, and {rules} has too many for that: "
            f"{card_count(rules):,}, on {len(rules.boxes)} boxes."
        )


@contextmanager
def announced(work: str, seconds: float) -> Iterator[Callable[[float], None]]:
    """Say that long work is beginning. Gives a function that takes the share done, and may report it."""
    log = logging.getLogger("yahtzee_env.solver")
    if seconds > LONG_SECONDS:
        roughly = (
            f"{seconds / 60:.0f} minutes" if seconds > 100 else f"{max(round(seconds, -1), 5):.0f} seconds"
        )
        log.warning("%s takes about %s on two cores. Ctrl-C stops it.", work, roughly)
    reported = time.monotonic()

    def progress(share: float) -> None:
        nonlocal reported
        if seconds > LONG_SECONDS and time.monotonic() - reported > PROGRESS_SECONDS:
            log.warning("%s: %.0f%%", work, 100 * share)
            reported = time.monotonic()

    yield progress
