"""`Yahtzee-v0`: one game, in plain Python on the lookup tables. It compiles nothing."""

from operator import index
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from yahtzee_env import dice, drawing
from yahtzee_env.arguments import METADATA, Arguments, Start
from yahtzee_env.card import Card
from yahtzee_env.dice import KEEP_NONE, N_DRAWS, N_HOLDS, REROLLS
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.luck import ROLLS_A_TURN, branch, seed_key
from yahtzee_env.observation import as_dict, encoder
from yahtzee_env.position import Position, State, illegal_move
from yahtzee_env.rules import RulesLike, as_rules
from yahtzee_env.states import HOLD_MASKS, Mask
from yahtzee_env.tables import forfeit_box, score

# Lists, because indexing one is several times quicker than indexing an array.
KEEP_OF_HOLD = dice.KEEP_OF_HOLD.tolist()
OUTCOME = dice.OUTCOME.tolist()
FIRST_OUTCOME = dice.FIRST_OUTCOME.tolist()
UNUSED_DRAWS = dice.UNUSED_DRAWS.tolist()
FIVE_ALIKE = dice.FIVE_ALIKE.tolist()
ROLL_DICE = list(dice.ROLL_DICE)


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
        self._encoder = encoder(self.rules)
        self._empty_start = Start.read(self.rules)
        self._slot_key: int | None = None
        self._games = 0
        self._open = 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        start = Start.read(self.rules, options) if options else self._empty_start
        if seed is not None or self._slot_key is None:
            self._slot_key, self._games = branch(seed_key(seed), 0), 0
        super().reset(seed=None if seed is None else int(seed))
        self._key = branch(self._slot_key, self._games)
        self._games += 1
        self._entries = list(start.card.entries)
        self._yahtzee_bonuses = start.card.yahtzee_bonuses
        self._open, self._upper, self._bonus = start.state
        self._total = start.total
        self._turn = len(self._entries) - self._open.bit_count()
        self._shown_legal = -1
        self._roll_dice(KEEP_NONE, REROLLS)
        if start.roll is not None:
            self._roll = start.roll
        self._rolls_left = start.rolls_left
        return self._show(illegal=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._open:
            raise ResetNeeded("No game is in progress. Call reset() to start one.")
        try:
            number = index(action)
        except TypeError:
            number = -1
        if not 0 <= number < self._n_actions:
            raise InputError(
                f"Action {quoted(action)} is not a whole number from 0 to {self._n_actions - 1}."
            )
        reward, illegal = 0.0, False
        if number < N_HOLDS and self._rolls_left:
            self._roll_dice(KEEP_OF_HOLD[self._roll][number], self._rolls_left - 1)
        elif number >= N_HOLDS and self._shown_legal >> (number - N_HOLDS) & 1:
            reward = self._fill(number - N_HOLDS)
        elif self._arguments.on_illegal == "raise":
            raise illegal_move(self.position, number)
        else:
            reward, illegal = self._fill(forfeit_box(self._encoder.tables, self._open, self._roll)), True
        observation, info = self._show(illegal)
        return observation, reward, not self._open, False, info

    def action_masks(self) -> Mask:
        """The actions on offer, as booleans."""
        self._require_reset()
        return self._mask().view(bool)

    @property
    def position(self) -> Position:
        self._require_reset()
        return Position(self.rules, State(self._open, self._upper, self._bonus, self._roll, self._rolls_left))

    @property
    def card(self) -> Card:
        self._require_reset()
        return Card(self.rules, tuple(self._entries), self._yahtzee_bonuses)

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
            self._encoder.tables, self._open, self._upper, self._bonus, self._roll, box
        )
        self._total += gained
        self._turn += 1
        self._shown_legal = -1
        if self._open:
            self._roll_dice(KEEP_NONE, REROLLS)
        else:
            self._rolls_left = 0
        return float(gained)

    def _mask(self) -> NDArray[np.int8]:
        holds = HOLD_MASKS[self._arguments.distinct_holds][self._rolls_left, self._roll]
        mask = np.concatenate((holds, self._encoder.is_member[self._shown_legal])).view(np.int8)
        if not self._open:
            mask[0] = 1
        return mask

    def _show(self, illegal: bool) -> tuple[Any, dict[str, Any]]:
        roll, rolls_left, legal, joker = self._roll, self._rolls_left, self._open, 0
        if alike := FIVE_ALIKE[roll]:
            t = self._encoder.tables
            legal, joker = int(t.legal[self._open, alike]), int(t.joker[self._open, alike])
        if legal != self._shown_legal:
            self._shown_legal = legal
            self._card_row = self._encoder.card_rows(self._open, self._upper, self._bonus, legal)
        if self._arguments.observation == "vector":
            observation = self._card_row * self._encoder.roll_rows[joker, rolls_left, roll]
        else:
            observation = as_dict(self.rules, self._open, self._upper, self._bonus, roll, rolls_left)
        if self.render_mode == "human":
            self.render()
        return observation, {
            "action_mask": self._mask(),
            "dice": ROLL_DICE[roll].copy(),
            "rolls_left": rolls_left,
            "score": self._total,
            "illegal_action": illegal,
        }
