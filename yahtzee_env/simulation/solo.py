"""One game, in plain Python on the lookup tables. It compiles nothing."""

from functools import lru_cache

import numpy as np

from yahtzee_env.card import Card
from yahtzee_env.dice import KEEP_NONE, dice_tables
from yahtzee_env.encoding.actions import FORFEIT, HOLD_NONE, hold_masks
from yahtzee_env.encoding.observation import encoder
from yahtzee_env.encoding.seeding import DRAWS_A_SEAT, branch
from yahtzee_env.encoding.tables import Tables, forfeit_box, score
from yahtzee_env.position import Position, State, card_from, illegal_move
from yahtzee_env.rules import Rules
from yahtzee_env.simulation.arguments import FRESH_ROLL, Start


class Lookups:
    """The lookup tables of one set of rules, in the forms that plain Python indexes fastest."""

    def __init__(self, rules: Rules, distinct_holds: bool) -> None:
        self.rules = rules
        self.encoder = coder = encoder(rules)
        self.tables = Tables._make(x.data if isinstance(x, np.ndarray) else x for x in coder.tables)
        self.roll_rows = [[list(rows) for rows in by_rolls_left] for by_rolls_left in coder.roll_rows]
        actions = coder.tables.actions
        self.n_actions = actions.size
        self.n_boxes = len(rules.boxes)
        self.box_of_action = {
            a: actions.box_of(a) if actions.is_box(a) else None for a in range(actions.size)
        }
        self.box_of_action[FORFEIT] = self.n_boxes  # a box that is never legal
        self.hold_masks = [list(map(bytes, masks)) for masks in hold_masks(rules, distinct_holds)]
        self.box_masks = coder.is_member.tobytes()  # one set's after another's
        self.last_mask = bytes(action == HOLD_NONE for action in range(actions.size))
        self.empty_start = Start.read(rules)
        # Lists, because indexing one is several times quicker than indexing an array.
        dice = dice_tables(rules.dice)
        self.n_draws = dice.n_draws
        self.keep_of_hold = dice.keep_of_hold.tolist()
        self.outcome = dice.outcome.tolist()
        self.first_outcome = dice.first_outcome.tolist()
        self.unused_draws = dice.unused_draws.tolist()
        self.alike = coder.tables.alike.tolist()
        self.roll_dice = list(dice.roll_dice)


@lru_cache(maxsize=16)
def lookups(rules: Rules, distinct_holds: bool = True) -> Lookups:
    return Lookups(rules, distinct_holds)


class Solo:
    """One seat's game, from a start, with the dice of a game's key. Its fields are as in `Start`."""

    def __init__(self, look: Lookups, key: int, start: Start, seat: int = 0) -> None:
        self.key = key
        self.open, self.upper, self.bonus = start.open, start.upper, start.bonus
        self.total = start.total
        self.turn = look.n_boxes - self.open.bit_count()
        self._look = look
        self._first_draw = seat * DRAWS_A_SEAT
        self._entries = start.entries.tolist()
        self._yahtzee_bonuses = start.yahtzee_bonuses
        self.roll = start.roll
        if start.roll == FRESH_ROLL:
            self._roll_dice(KEEP_NONE, look.tables.rerolls)
        self.rolls_left = start.rolls_left

    def play(self, action: int, forfeit: bool = True) -> tuple[int, bool]:
        """Make a move. Returns its points, and whether it was illegal. Without `forfeit`, that raises."""
        look = self._look
        box = look.box_of_action[action]
        if box is None and self.rolls_left:
            self._roll_dice(look.keep_of_hold[self.roll][action], self.rolls_left - 1)
            return 0, False
        if box is not None and look.tables.legal[self.open, look.alike[self.roll]] >> box & 1:
            return self._fill(box), False
        if not forfeit:
            raise illegal_move(self.position, action)
        return self._fill(forfeit_box(look.tables, self.open, self.roll)), True

    @property
    def position(self) -> Position:
        return Position(
            self._look.rules, State(self.open, self.upper, self.bonus, self.roll, self.rolls_left)
        )

    @property
    def card(self) -> Card:
        return card_from(self._look.rules, self.open, self._entries, self._yahtzee_bonuses)

    def as_start(self) -> Start:
        """The start from which a game with the same key goes on as this one does."""
        numbers = self.open, self.upper, self.bonus, self.roll, self.rolls_left, self.total
        return Start(*numbers, np.array(self._entries, np.int16), self._yahtzee_bonuses)

    def _roll_dice(self, keep: int, rolls_left: int) -> None:
        look = self._look
        rolls_made = (self.turn + 1) * look.rules.rolls - 1 - rolls_left
        draw = branch(self.key, self._first_draw + rolls_made) % look.n_draws
        self.roll = look.outcome[look.first_outcome[keep] + draw // look.unused_draws[keep]]
        self.rolls_left = rolls_left

    def _fill(self, box: int) -> int:
        if self.bonus and self._look.alike[self.roll]:
            self._yahtzee_bonuses += 1
        self._entries[box], gained, self.open, self.upper, self.bonus = score(
            self._look.tables, self.open, self.upper, self.bonus, self.roll, box
        )
        self.total += gained
        self.turn += 1
        if self.open:
            self._roll_dice(KEEP_NONE, self._look.tables.rerolls)
        else:
            self.rolls_left = 0
        return gained
