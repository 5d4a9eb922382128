"""`Yahtzee-v0`: one game, in plain Python on the lookup tables. It compiles nothing."""

from functools import lru_cache
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from yahtzee_env import dice, drawing
from yahtzee_env.arguments import FRESH_ROLL, METADATA, Arguments, Start, checked_action
from yahtzee_env.card import Card
from yahtzee_env.dice import KEEP_NONE, N_DRAWS, N_HOLDS, REROLLS
from yahtzee_env.luck import ROLLS_A_TURN, branch, seed_key
from yahtzee_env.observation import as_dict, encoder
from yahtzee_env.position import Position, State, card_from, illegal_move
from yahtzee_env.rules import Rules, RulesLike, as_rules
from yahtzee_env.states import HOLD_MASKS, Mask
from yahtzee_env.tables import Tables, forfeit_box, score

# Lists, because indexing one is several times quicker than indexing an array.
KEEP_OF_HOLD = dice.KEEP_OF_HOLD.tolist()
OUTCOME = dice.OUTCOME.tolist()
FIRST_OUTCOME = dice.FIRST_OUTCOME.tolist()
UNUSED_DRAWS = dice.UNUSED_DRAWS.tolist()
FIVE_ALIKE = dice.FIVE_ALIKE.tolist()
ROLL_DICE = list(dice.ROLL_DICE)
INT8 = np.dtype(np.int8)


class Lookups:
    """The tables of one set of rules, in the forms that plain Python indexes fastest."""

    def __init__(self, rules: Rules, distinct_holds: bool) -> None:
        self._arguments = rules, distinct_holds
        self.encoder = coder = encoder(rules)
        self.tables = Tables._make(x.data if isinstance(x, np.ndarray) else x for x in coder.tables)
        self.roll_rows = [[list(rows) for rows in by_rolls_left] for by_rolls_left in coder.roll_rows]
        self.hold_masks = [list(map(bytes, masks)) for masks in HOLD_MASKS[distinct_holds]]
        self.box_masks = coder.is_member.view(f"V{len(rules.boxes)}").ravel().tolist()
        self.last_mask = b"\1".ljust(N_HOLDS + len(rules.boxes), b"\0")

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles of an environment share these."""
        return lookups, self._arguments


@lru_cache(maxsize=16)
def lookups(rules: Rules, distinct_holds: bool) -> Lookups:
    return Lookups(rules, distinct_holds)


class YahtzeeEnv(gymnasium.Env[Any, Any]):
    """Solitaire Yahtzee under exact rules. docs/environment.md has the details.

    ## Actions
    `Discrete(32 + boxes)`. The dice are sorted. Action `a < 32` holds die `i` where bit `i` of `a` is set
    and rolls the rest; `32 + b` scores box `b`. `info["action_mask"]` and `action_masks()` give the offer.

    ## Observation
    A float32 vector in [0, 1], or a dict of `dice`, `rolls_left`, `open_boxes`, `upper_total` and
    `yahtzee_bonus`.

    ## Rewards
    The points that a step gained, bonuses included, so that a game's rewards sum to its score.

    ## Episode end
    The episode terminates when the card is full. It is never truncated.

    ## Arguments
    - `rules`: a preset's name, a name with switches, or a `Rules`.
    - `observation`: `"vector"` or `"dict"`.
    - `distinct_holds`: whether the mask offers each set of kept dice once, and never all five.
    - `on_illegal`: `"forfeit"` puts the dice in the legal box with the fewest points; `"raise"` raises.
    - `render_mode`: `None`, `"ansi"`, `"rgb_array"` or `"human"`.

    `reset` takes the options `dice`, `rolls_left` and `card`, to start from any position.
    """

    metadata = METADATA

    def __init__(
        self,
        rules: RulesLike = "official",
        observation: str = "vector",
        distinct_holds: bool = True,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
    ) -> None:
        self.rules = as_rules(rules)
        self.render_mode = render_mode
        self._arguments = Arguments(self.rules, observation, distinct_holds, on_illegal, render_mode)
        self.observation_space, self.action_space = self._arguments.spaces()
        self._n_actions = N_HOLDS + len(self.rules.boxes)
        self._look = lookups(self.rules, bool(distinct_holds))
        self._empty_start = Start.read(self.rules)
        self._slot_key: int | None = None
        self._games = 0
        self._open = 0
        self._legal = -1  # the legal boxes as last shown; -1 once the card has changed

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        start = Start.read(self.rules, options) if options else self._empty_start
        if seed is not None or self._slot_key is None:
            self._slot_key, self._games = branch(seed_key(seed), 0), 0
        super().reset(seed=None if seed is None else int(seed))
        self._key = branch(self._slot_key, self._games)
        self._games += 1
        self._entries, self._yahtzee_bonuses = start.entries.tolist(), start.yahtzee_bonuses
        self._open, self._upper, self._bonus = start.open, start.upper, start.bonus
        self._total = start.total
        self._turn = len(self._entries) - self._open.bit_count()
        self._legal = -1
        self._roll_dice(KEEP_NONE, REROLLS)
        if start.roll != FRESH_ROLL:
            self._roll = start.roll
        self._rolls_left = start.rolls_left
        return self._show(illegal=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._open:
            raise ResetNeeded("No game is in progress. Call reset() to start one.")
        number = checked_action(action, self._n_actions)
        reward, illegal = 0.0, False
        if number < N_HOLDS and self._rolls_left:
            self._roll_dice(KEEP_OF_HOLD[self._roll][number], self._rolls_left - 1)
        elif number >= N_HOLDS and self._legal >> (number - N_HOLDS) & 1:
            reward = self._fill(number - N_HOLDS)
        elif self._arguments.on_illegal == "raise":
            raise illegal_move(self.position, number)
        else:
            reward, illegal = self._fill(forfeit_box(self._look.tables, self._open, self._roll)), True
        observation, info = self._show(illegal)
        return observation, reward, not self._open, False, info

    def action_masks(self) -> Mask:
        """The actions on offer, as booleans."""
        self._require_reset()
        return np.frombuffer(bytearray(self._mask), bool)

    @property
    def position(self) -> Position:
        self._require_reset()
        return Position(self.rules, State(self._open, self._upper, self._bonus, self._roll, self._rolls_left))

    @property
    def card(self) -> Card:
        self._require_reset()
        return card_from(self.rules, self._open, self._entries, self._yahtzee_bonuses)

    def render(self) -> Any:
        return drawing.render(self.render_mode, self.card, self.position)

    def _require_reset(self) -> None:
        if not self._games:
            raise ResetNeeded("No game has started. Call reset() first.")

    def _roll_dice(self, keep: int, rolls_left: int) -> None:
        draw = branch(self._key, self._turn * ROLLS_A_TURN + REROLLS - rolls_left) % N_DRAWS
        self._roll = OUTCOME[FIRST_OUTCOME[keep] + draw // UNUSED_DRAWS[keep]]
        self._rolls_left = rolls_left

    def _fill(self, box: int) -> float:
        if self._bonus and FIVE_ALIKE[self._roll]:
            self._yahtzee_bonuses += 1
        self._entries[box], gained, self._open, self._upper, self._bonus = score(
            self._look.tables, self._open, self._upper, self._bonus, self._roll, box
        )
        self._total += gained
        self._turn += 1
        self._legal = -1
        if self._open:
            self._roll_dice(KEEP_NONE, REROLLS)
        else:
            self._rolls_left = 0
        return float(gained)

    def _show(self, illegal: bool) -> tuple[Any, dict[str, Any]]:
        look, open_, roll, rolls_left = self._look, self._open, self._roll, self._rolls_left
        legal, joker = open_, 0
        if alike := FIVE_ALIKE[roll]:
            legal, joker = look.tables.legal[open_, alike], look.tables.joker[open_, alike]
        if legal != self._legal:  # about once a turn
            self._legal = legal
            self._card_row = look.encoder.card_rows(open_, self._upper, self._bonus, legal)
        self._mask = look.hold_masks[rolls_left][roll] + look.box_masks[legal] if open_ else look.last_mask
        if self._arguments.observation == "vector":
            observation = self._card_row * look.roll_rows[joker][rolls_left][roll]
        else:
            observation = as_dict(self.rules, open_, self._upper, self._bonus, roll, rolls_left)
        if self.render_mode == "human":
            self.render()
        return observation, {
            "action_mask": np.frombuffer(bytearray(self._mask), INT8),
            "dice": ROLL_DICE[roll].copy(),
            "rolls_left": rolls_left,
            "score": self._total,
            "illegal_action": illegal,
        }
