"""`YahtzeeVersus-v0`: one learner against an opponent, in a batch or alone."""

from typing import Any, SupportsIndex

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike, NDArray

from yahtzee_env import drawing
from yahtzee_env.agent.adapters import as_agent
from yahtzee_env.agent.base import RandomAgent
from yahtzee_env.card import Card
from yahtzee_env.dice import dice_tables
from yahtzee_env.encoding.actions import action_layout
from yahtzee_env.encoding.seeding import faces
from yahtzee_env.encoding.states import Ints, Mask, Standings
from yahtzee_env.encoding.tables import tables
from yahtzee_env.errors import InputError, one_of, quoted
from yahtzee_env.goals import POINTS, Observation, Win
from yahtzee_env.migrations import Fields
from yahtzee_env.position import Position
from yahtzee_env.rules import RulesLike
from yahtzee_env.simulation.arguments import METADATA, REWARDS, Info, Start, checked_action, ignore_options
from yahtzee_env.simulation.batch import Batch
from yahtzee_env.simulation.match import play_turn, standings, start_two_player_games
from yahtzee_env.simulation.observations import one_by_one
from yahtzee_env.simulation.storable import Dealt, PlainSpec
from yahtzee_env.vector_env import YahtzeeVectorEnv

LEARNER, OPPONENT = range(2)


class VersusVectorEnv(YahtzeeVectorEnv):
    """`num_envs` games of `YahtzeeVersus-v0`. The opponent is asked about all its games at once."""

    __slots__ = ("_opponent", "_players", "_reward", "_seat")
    _calls_user_code = True  # the opponent

    def __init__(
        self,
        num_envs: int = 1,
        opponent: object = None,
        seat: int | str = "alternate",
        reward: str = "outcome",
        **arguments: Any,
    ) -> None:
        if isinstance(seat, bool) or seat not in ("alternate", 0, 1):
            raise InputError(f"seat must be 'alternate', 0 or 1, not {quoted(seat)}.")
        if isinstance(opponent, str):
            raise InputError(f"Give the opponent itself: opponent=yahtzee_agents.load({opponent!r}, rules).")
        if arguments.get("starts") is not None:
            raise InputError("A match always starts from empty cards. Leave out starts.")
        self._seat = seat
        self._reward = one_of("reward", reward, REWARDS)
        super().__init__(num_envs, goal=Win(), **arguments)
        self._paid = POINTS if reward == "points" else Win()
        self._opponent = as_agent(RandomAgent(self.rules) if opponent is None else opponent, self.rules)
        self._players = [self._batch, Batch(self.rules, self.num_envs)]

    _build = __init__

    def render(self) -> tuple[Observation, ...]:
        self._require_reset()
        return tuple(self._drawn(game) for game in range(self.num_envs))

    def arrays(self) -> dict[str, NDArray[np.integer]]:
        theirs = self._players[OPPONENT].arrays()
        return super().arrays() | {f"rival_{name}": array for name, array in theirs.items()}

    def _arguments_given(self) -> Fields:
        shared = {name: value for name, value in super()._arguments_given().items() if name != "goal"}
        return shared | {"opponent": self._opponent, "seat": self._seat, "reward": self._reward}

    def _redraw(self, seed: int) -> None:
        super()._redraw(seed)
        rival = self._players[OPPONENT]
        rival.redraw(self._batch.games.slot_key)
        # The opponent's next turn already has its first roll, which nobody has seen.
        for slot in np.flatnonzero(rival.playing):
            turn = int(tables(self.rules).turn[rival.states.open[slot]])
            dice = faces(self.rules, int(rival.games.key[slot]), turn, 0, int(rival.games.seat[slot]))
            rival.states.roll[slot] = dice_tables(self.rules.dice).roll_index[tuple(sorted(dice))]

    def _standings(self, which: Ints | None = None) -> Standings:
        return standings(self._players, LEARNER, np.arange(self.num_envs) if which is None else which)

    def _start(self, options: Info) -> None:
        ignore_options(options)

    def _begin(self, which: Ints, start: Start | None) -> None:
        ours, theirs = (batch.games for batch in self._players)
        theirs.slot_key[which] = ours.slot_key[which]
        theirs.number[which] = ours.number[which]
        seats = ours.number[which] % 2 if self._seat == "alternate" else np.full(len(which), self._seat)
        start_two_player_games(self._players, which, seats)
        play_turn(self._players, OPPONENT, self._opponent.act, which[seats == 1])

    def _move(self, actions: ArrayLike, which: Ints | None) -> tuple[NDArray[np.float64], Mask]:
        before = self._batch.states.open.copy()
        points, illegal = super()._move(actions, which)
        scored = self._batch.states.open != before
        play_turn(self._players, OPPONENT, self._opponent.act, np.flatnonzero(scored))
        return points, illegal

    def _info_fields(self) -> Info:
        theirs = self._players[OPPONENT].games
        return super()._info_fields() | {
            "seat": self._batch.games.seat.copy(),
            "rival_score": theirs.total.copy(),
        }

    def _drawn(self, game: int) -> Observation:
        seat = int(self._batch.games.seat[game])
        names = ["You", "Opponent"]
        cards = [batch.card(game) for batch in self._players]
        if seat == 1:
            names.reverse()
            cards.reverse()
        position = self._batch.positions(np.array([game]))[0]
        return drawing.render_match(self.render_mode, names, cards, seat, position)


class VersusEnv(Dealt, PlainSpec, gymnasium.Env[Observation, SupportsIndex]):
    """Two-player Yahtzee, from one side. docs/environment.md has the details.

    ## Actions
    As in `Yahtzee-v0`. Within the step that fills a box, the opponent plays its whole turn.

    ## Observation
    `Yahtzee-v0`'s, then the learner's total and seat, then the opponent's card and total.

    ## Rewards
    At the end, 1 for a win, -1 for a loss and 0 for a tie; or with `reward="points"`, as in `Yahtzee-v0`.

    ## Arguments
    - `opponent`: an agent, an object with `predict`, or a function of a `Position`; by default, `random`.
    - `seat`: 0 to go first, 1 to go second, or `"alternate"`, game by game.
    - The rest are `Yahtzee-v0`'s, but for `starts`.
    """

    metadata = METADATA

    def __init__(
        self, rules: RulesLike = "official", render_mode: str | None = None, **arguments: Any
    ) -> None:
        self._games = games = VersusVectorEnv(
            1, rules=rules, render_mode=render_mode, autoreset_mode=AutoresetMode.DISABLED, **arguments
        )
        self.rules = games.rules
        self.render_mode = render_mode
        self._over = True
        self.observation_space = games.single_observation_space
        self.action_space = games.single_action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        observations, info = self._games.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        self._over = False
        return one_by_one(observations)[0], _first(info)

    def step(self, action: SupportsIndex) -> tuple[Observation, float, bool, bool, Info]:
        if self._over:
            raise gymnasium.error.ResetNeeded("No game is in progress. Call reset() to start one.")
        observations, rewards, over, _, info = self._games.step(
            [checked_action(action, action_layout(self.rules).size)]
        )
        self._over = bool(over[0])
        return one_by_one(observations)[0], float(rewards[0]), self._over, False, _first(info)

    def action_masks(self) -> Mask:
        """The mask of legal actions, as booleans."""
        return np.asarray(self._games.action_masks()[0])

    @property
    def position(self) -> Position:
        """The learner's position."""
        return self._games.positions[0]

    @property
    def card(self) -> Card:
        """The learner's score card so far."""
        return self._games.cards[0]

    def render(self) -> Observation:
        return self._games.render()[0]

    def take_moves(self) -> list[tuple[Position, int]]:
        """The learner's moves since the last call, whatever wrappers do to actions."""
        return [(positions[0], int(actions[0])) for _, positions, actions in self._games.take_moves()]

    def _redraw(self, seed: int) -> None:
        self._games.np_random = np.random.default_rng(seed)


def _first(info: Info) -> Info:
    """A batch's `info` for its first game, as a single environment gives it."""
    return {key: rows[0] if rows.ndim > 1 else rows[0].item() for key, rows in info.items() if key[0] != "_"}
