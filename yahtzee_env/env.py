"""`Yahtzee-v0`: one game, in plain Python on the lookup tables. It compiles nothing."""

from functools import lru_cache
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from yahtzee_env import drawing
from yahtzee_env.card import Card
from yahtzee_env.dice import KEEP_NONE, dice_tables
from yahtzee_env.encoding.actions import HOLD_NONE, hold_masks
from yahtzee_env.encoding.observation import as_dict, encoder
from yahtzee_env.encoding.seeding import branch, seed_key
from yahtzee_env.encoding.states import Mask
from yahtzee_env.encoding.tables import Tables, forfeit_box, score
from yahtzee_env.position import Position, State, card_from, illegal_move
from yahtzee_env.rules import Rules, RulesLike, as_rules
from yahtzee_env.simulation.arguments import FRESH_ROLL, METADATA, Arguments, Start, Starts, checked_action
from yahtzee_env.simulation.spec import PlainSpec

INT8 = np.dtype(np.int8)


class Lookups:
    """The lookup tables of one set of rules, in the forms that plain Python indexes fastest."""

    def __init__(self, rules: Rules, distinct_holds: bool) -> None:
        self._arguments = rules, distinct_holds
        self.encoder = coder = encoder(rules)
        self.tables = Tables._make(x.data if isinstance(x, np.ndarray) else x for x in coder.tables)
        self.roll_rows = [[list(rows) for rows in by_rolls_left] for by_rolls_left in coder.roll_rows]
        actions = coder.tables.actions
        self.box_of_action = [actions.box_of(a) if actions.is_box(a) else None for a in range(actions.size)]
        self.hold_masks = [list(map(bytes, masks)) for masks in hold_masks(rules, distinct_holds)]
        self.box_masks = coder.is_member.tobytes()  # one set's after another's
        self.n_boxes = len(rules.boxes)
        # Lists, because indexing one is several times quicker than indexing an array.
        dice = dice_tables(rules.dice)
        self.n_draws = dice.n_draws
        self.rolls = rules.rolls
        self.keep_of_hold = dice.keep_of_hold.tolist()
        self.outcome = dice.outcome.tolist()
        self.first_outcome = dice.first_outcome.tolist()
        self.unused_draws = dice.unused_draws.tolist()
        self.alike = coder.tables.alike.tolist()
        self.roll_dice = list(dice.roll_dice)
        self.last_mask = bytes(action == HOLD_NONE for action in range(actions.size))

    def __reduce__(self) -> tuple[Any, ...]:
        """Copies and pickles of an environment share these."""
        return lookups, self._arguments


@lru_cache(maxsize=16)
def lookups(rules: Rules, distinct_holds: bool) -> Lookups:
    return Lookups(rules, distinct_holds)


class YahtzeeEnv(PlainSpec, gymnasium.Env[Any, Any]):
    """Solitaire Yahtzee under exact rules. docs/environment.md has the details.

    ## Actions
    `Discrete(2**dice + boxes)`. The dice are sorted. With five, action `a < 32` holds die `i` where bit `i`
    of `a` is set and rolls the rest, and `32 + b` scores box `b`. `info["action_mask"]` and `action_masks()`
    give the mask.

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
    - `distinct_holds`: whether the mask has each set of kept dice once, and never every die.
    - `on_illegal`: `"forfeit"` puts the dice in the legal box with the fewest points; `"raise"` raises.
    - `render_mode`: `None`, `"ansi"`, `"rgb_array"` or `"human"`.
    - `starts`: a function from a NumPy generator to reset options, for every game that is given none.


    `reset` takes the options `dice`, `rolls_left` and `card`, to start from any position.
    """

    metadata = METADATA
    _moves: list[tuple[Position, int]] | None = None  # those since `_note_moves`, if it has been called

    def __init__(
        self,
        rules: RulesLike = "official",
        observation: str = "vector",
        distinct_holds: bool = True,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        starts: Starts | None = None,
    ) -> None:
        self.rules = as_rules(rules)
        self.render_mode = render_mode
        self._arguments = Arguments(self.rules, observation, distinct_holds, on_illegal, render_mode, starts)
        self.observation_space, self.action_space = self._arguments.spaces()
        self._look = lookups(self.rules, bool(distinct_holds))
        self._n_actions = self._look.tables.actions.size
        self._empty_start = Start.read(self.rules)
        self._slot_key: int | None = None
        self._games = 0
        self._open = 0
        self._legal = -1  # the legal boxes as last shown; -1 once the card has changed

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a game: on an empty card, or where the options `dice`, `rolls_left` and `card` say."""
        start = Start.read(self.rules, options) if options else self._empty_start
        if seed is not None or self._slot_key is None:
            self._slot_key = branch(seed_key(seed), 0)
            self._games = 0
        super().reset(seed=None if seed is None else int(seed))
        self._key = branch(self._slot_key, self._games)
        if self._arguments.starts and not options:
            start = self._arguments.start_of(self._key)
        self._games += 1
        self._entries = start.entries.tolist()
        self._yahtzee_bonuses = start.yahtzee_bonuses
        self._open, self._upper, self._bonus = start.open, start.upper, start.bonus
        self._total = start.total
        self._turn = len(self._entries) - self._open.bit_count()
        self._legal = -1
        self._roll_dice(KEEP_NONE, self._look.tables.rerolls)
        if start.roll != FRESH_ROLL:
            self._roll = start.roll
        self._rolls_left = start.rolls_left
        return self._observe(illegal=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Hold dice and roll the others, or fill a box."""
        if not self._open:
            raise ResetNeeded("No game is in progress. Call reset() to start one.")
        number = checked_action(action, self._n_actions)
        if self._moves is not None:
            self._moves.append((self.position, number))
        box = self._look.box_of_action[number]
        reward = 0.0
        illegal = False
        if box is None and self._rolls_left:
            self._roll_dice(self._look.keep_of_hold[self._roll][number], self._rolls_left - 1)
        elif box is not None and self._legal >> box & 1:
            reward = self._fill(box)
        elif self._arguments.on_illegal == "raise":
            raise illegal_move(self.position, number)
        else:
            reward = self._fill(forfeit_box(self._look.tables, self._open, self._roll))
            illegal = True
        observation, info = self._observe(illegal)
        return observation, reward, not self._open, False, info

    def action_masks(self) -> Mask:
        """The mask of legal actions, as booleans. This is the method that `MaskablePPO` calls."""
        self._require_reset()
        return np.frombuffer(bytearray(self._mask), bool)

    @property
    def position(self) -> Position:
        """The game's position, which knows nothing of the dice to come."""
        self._require_reset()
        return Position(self.rules, State(self._open, self._upper, self._bonus, self._roll, self._rolls_left))

    @property
    def card(self) -> Card:
        """The score card so far."""
        self._require_reset()
        return card_from(self.rules, self._open, self._entries, self._yahtzee_bonuses)

    def render(self) -> Any:
        """Draw the dice and the card, as `render_mode` says."""
        return drawing.render(self.render_mode, self.card, self.position)

    def _note_moves(self) -> None:
        """Begin a new list of the moves that are really played, whatever wrappers do to actions."""
        self._moves = []

    def _require_reset(self) -> None:
        if not self._games:
            raise ResetNeeded("No game has started. Call reset() first.")

    def _roll_dice(self, keep: int, rolls_left: int) -> None:
        look = self._look
        draw = branch(self._key, (self._turn + 1) * look.rolls - 1 - rolls_left) % look.n_draws
        self._roll = look.outcome[look.first_outcome[keep] + draw // look.unused_draws[keep]]
        self._rolls_left = rolls_left

    def _fill(self, box: int) -> float:
        if self._bonus and self._look.alike[self._roll]:
            self._yahtzee_bonuses += 1
        self._entries[box], gained, self._open, self._upper, self._bonus = score(
            self._look.tables, self._open, self._upper, self._bonus, self._roll, box
        )
        self._total += gained
        self._turn += 1
        self._legal = -1
        if self._open:
            self._roll_dice(KEEP_NONE, self._look.tables.rerolls)
        else:
            self._rolls_left = 0
        return float(gained)

    def _observe(self, illegal: bool) -> tuple[Any, dict[str, Any]]:
        """The observation and `info`. It also brings the mask up to date, and draws in "human" mode."""
        look = self._look
        open_, roll, rolls_left = self._open, self._roll, self._rolls_left
        legal, joker = open_, 0
        if alike := look.alike[roll]:
            legal, joker = look.tables.legal[open_, alike], look.tables.joker[open_, alike]
        if legal != self._legal:  # about once a turn
            self._legal = legal
            self._card_row = look.encoder.card_row(open_, self._upper, self._bonus, legal)
        box_mask = look.box_masks[legal * look.n_boxes : (legal + 1) * look.n_boxes]
        self._mask = look.hold_masks[rolls_left][roll] + box_mask if open_ else look.last_mask
        if self._arguments.observation == "vector":
            observation = self._card_row * look.roll_rows[joker][rolls_left][roll]
        else:
            observation = as_dict(self.rules, open_, self._upper, self._bonus, roll, rolls_left)
        if self.render_mode == "human":
            self.render()
        return observation, {
            "action_mask": np.frombuffer(bytearray(self._mask), INT8),
            "dice": look.roll_dice[roll].copy(),
            "rolls_left": rolls_left,
            "score": self._total,
            "illegal_action": illegal,
        }
