"""`Yahtzee-v0`: one game. It compiles nothing."""

from typing import SupportsIndex

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from yahtzee_env import drawing
from yahtzee_env.card import Card
from yahtzee_env.encoding.observation import as_dict
from yahtzee_env.encoding.seeding import branch, seed_key
from yahtzee_env.encoding.states import Mask
from yahtzee_env.goals import POINTS, Goal, Observation
from yahtzee_env.migrations import Fields
from yahtzee_env.position import Position
from yahtzee_env.rules import RulesLike, as_rules
from yahtzee_env.simulation.arguments import METADATA, Arguments, Info, Start, Starts, checked_action
from yahtzee_env.simulation.solo import Solo, lookups
from yahtzee_env.simulation.storable import Dealt, PlainSpec, Storable

INT8 = np.dtype(np.int8)


class YahtzeeEnv(Dealt, PlainSpec, Storable, gymnasium.Env[Observation, SupportsIndex]):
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
    - `goal`: what the game is played for. The other environments' ids set it.

    `reset` takes the options `dice`, `rolls_left` and `card`, to start from any position.
    """

    __slots__ = (
        "_arguments",
        "_card_row",
        "_game",
        "_games",
        "_look",
        "_mask",
        "_moves",
        "_shown",
        "_slot_key",
    )
    metadata = METADATA

    def __init__(
        self,
        rules: RulesLike = "official",
        observation: str = "vector",
        distinct_holds: bool = True,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        starts: Starts | None = None,
        *,
        goal: Goal = POINTS,
    ) -> None:
        self.rules = rules = as_rules(rules)
        self.render_mode = render_mode
        self._arguments = Arguments(rules, observation, distinct_holds, on_illegal, render_mode, starts, goal)
        self.observation_space, self.action_space = self._arguments.spaces()
        self._look = lookups(rules, bool(distinct_holds))
        self._slot_key: int | None = None
        self._games = 0  # that have begun since the seed
        self._game: Solo | None = None
        self._moves: list[tuple[Position, int]] | None = None

    _build = __init__

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Start a game: on an empty card, or where the options `dice`, `rolls_left` and `card` say."""
        start = Start.read(self.rules, options) if options else self._look.empty_start
        if seed is not None or self._slot_key is None:
            self._slot_key = branch(seed_key(seed), 0)
            self._games = 0
        super().reset(seed=None if seed is None else int(seed))
        key = branch(self._slot_key, self._games)
        if self._arguments.starts and not options:
            start = self._arguments.start_of(key)
        self._games += 1
        return self._show(self._begin(key, start), illegal=False)

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, Info]:
        """Hold dice and roll the others, or fill a box."""
        game = self._game
        if game is None or not game.open:
            raise ResetNeeded("No game is in progress. Call reset() to start one.")
        number = checked_action(action, self._look.n_actions)
        if self._moves is not None:
            self._moves.append((game.position, number))
        points, illegal = game.play(number, self._arguments.on_illegal == "forfeit")
        over = not game.open
        observation, info = self._show(game, illegal)
        return observation, float(self._arguments.goal.reward(points, over, game.total)), over, False, info

    def action_masks(self) -> Mask:
        """The mask of legal actions, as booleans. This is the method that `MaskablePPO` calls."""
        self._started_game()
        return np.frombuffer(bytearray(self._mask), bool)

    @property
    def position(self) -> Position:
        """The game's position, which knows nothing of the dice to come."""
        return self._started_game().position

    @property
    def card(self) -> Card:
        """The score card so far."""
        return self._started_game().card

    def render(self) -> Observation:
        """Draw the dice and the card, as `render_mode` says."""
        return drawing.render(self.render_mode, self.card, self.position)

    def take_moves(self) -> list[tuple[Position, int]]:
        """The moves that the game was really given since the last call, whatever wrappers do to actions."""
        moves = self._moves or []
        self._moves = []
        return moves

    def state_of_play(self) -> Fields:
        keys = {"slot_key": self._slot_key, "games": self._games, "key": self._game and self._game.key}
        return keys | (self._game.as_start()._asdict() if self._game else {})

    def restore(self, state: Fields) -> None:
        self._slot_key = state["slot_key"]
        self._games = state["games"]
        if state["key"] is not None:
            start = Start(*(state[name] for name in Start._fields))
            self._observe(self._begin(state["key"], start._replace(entries=np.asarray(start.entries))))

    def _arguments_given(self) -> Fields:
        return vars(self._arguments)

    def _redraw(self, seed: int) -> None:
        self._slot_key = branch(seed_key(seed), 0)
        self._games = 1
        if self._game:
            self._game.key = branch(self._slot_key, 0)

    def _begin(self, key: int, start: Start) -> Solo:
        self._game = Solo(self._look, key, start)
        self._shown = (-1, -1)  # the turn and the legal boxes that `_card_row` is for
        return self._game

    def _started_game(self) -> Solo:
        if self._game is None:
            raise ResetNeeded("No game has started. Call reset() first.")
        return self._game

    def _observe(self, game: Solo) -> Observation:
        """The solitaire observation. It also brings the mask up to date."""
        look = self._look
        open_, roll, rolls_left = game.open, game.roll, game.rolls_left
        legal, joker = open_, 0
        if alike := look.alike[roll]:
            legal, joker = look.tables.legal[open_, alike], look.tables.joker[open_, alike]
        box_mask = look.box_masks[legal * look.n_boxes : (legal + 1) * look.n_boxes]
        self._mask = look.hold_masks[rolls_left][roll] + box_mask if open_ else look.last_mask
        if self._arguments.observation == "dict":
            return as_dict(self.rules, open_, game.upper, game.bonus, roll, rolls_left)
        if (shown := (game.turn, legal)) != self._shown:  # about once a turn
            self._shown = shown
            self._card_row = look.encoder.card_row(open_, game.upper, game.bonus, legal)
        return self._card_row * look.roll_rows[joker][rolls_left][roll]

    def _show(self, game: Solo, illegal: bool) -> tuple[Observation, Info]:
        """The observation and `info`. In "human" mode, it draws the game too."""
        observation = self._arguments.goal.observe(self.rules, self._observe(game), game.total)
        if self.render_mode == "human":
            self.render()
        return observation, {
            "action_mask": np.frombuffer(bytearray(self._mask), INT8),
            "dice": self._look.roll_dice[game.roll].copy(),
            "rolls_left": game.rolls_left,
            "score": game.total,
            "illegal_action": illegal,
        }
