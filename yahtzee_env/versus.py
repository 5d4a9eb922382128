"""`YahtzeeVersus-v0`: one learner against an opponent, in a batch or alone."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from yahtzee_env import drawing
from yahtzee_env.adapters import adapted
from yahtzee_env.arguments import METADATA, REWARDS, Start, checked_action, ignore_options
from yahtzee_env.base_agent import RandomAgent
from yahtzee_env.batch import Batch
from yahtzee_env.card import Card
from yahtzee_env.dice import N_HOLDS
from yahtzee_env.errors import InputError, one_of, quoted
from yahtzee_env.match import play_turn, seat_two, standings
from yahtzee_env.match_observation import extended, match_space, observe, one_by_one
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import RulesLike
from yahtzee_env.states import Ints, Mask
from yahtzee_env.vector_env import YahtzeeVectorEnv

LEARNER, OPPONENT = range(2)


class VersusVectorEnv(YahtzeeVectorEnv):
    """`num_envs` games of `YahtzeeVersus-v0`. The opponent is asked about all its games at once."""

    def __init__(
        self,
        num_envs: int = 1,
        opponent: Any = None,
        seat: int | str = "alternate",
        reward: str = "outcome",
        **arguments: Any,
    ) -> None:
        if isinstance(seat, bool) or seat not in ("alternate", 0, 1):
            raise InputError(f"seat must be 'alternate', 0 or 1, not {quoted(seat)}.")
        if isinstance(opponent, str):
            raise InputError(f"Give the opponent itself: opponent=yahtzee_agents.load({opponent!r}, rules).")
        self._seat, self._reward = seat, one_of("reward", reward, REWARDS)
        super().__init__(num_envs, **arguments)
        self._opponent = RandomAgent(self.rules) if opponent is None else adapted(opponent, self.rules)
        self._players = [self._batch, Batch(self.rules, self.num_envs)]
        self.single_observation_space = match_space(self.rules, self._arguments.observation, 2)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def render(self) -> tuple[Any, ...]:
        self._require_reset()
        return tuple(self._drawn(game) for game in range(self.num_envs))

    def _state(self) -> dict[str, NDArray[Any]]:
        rival = self._players[OPPONENT]
        theirs = rival.states._asdict() | rival.games._asdict()
        ours = super()._state() | {"seat": self._batch.games.seat}
        return ours | {f"rival_{name}": array for name, array in theirs.items()}

    def _start(self, options: dict[str, Any]) -> Start:
        ignore_options(options)
        return Start.read(self.rules)

    def _begin(self, which: Ints, start: Start | None = None) -> None:
        ours, theirs = (batch.games for batch in self._players)
        theirs.slot_key[which], theirs.number[which] = ours.slot_key[which], ours.number[which]
        seats = ours.number[which] % 2 if self._seat == "alternate" else np.full(len(which), self._seat)
        seat_two(self._players, which, seats)
        play_turn(self._players, OPPONENT, self._opponent, which[seats == 1])

    def _move(self, actions: Any) -> tuple[NDArray[np.float64], Mask]:
        before = self._batch.states.open.copy()
        points, illegal = super()._move(actions)
        scored = self._batch.states.open != before
        play_turn(self._players, OPPONENT, self._opponent, np.flatnonzero(scored))
        if self._reward == "points":
            return points, illegal
        lead = self._batch.games.total - self._players[OPPONENT].games.total
        return np.where(scored & ~self._batch.playing, np.sign(lead), 0.0), illegal

    def _observe(self, which: Ints | None = None) -> Any:
        seen = standings(self._players, LEARNER, np.arange(self.num_envs) if which is None else which)
        if self._arguments.observation == "vector":
            return extended(self.rules, self._batch.vectors(which), seen)
        return observe(Positions(self.rules, self._batch.positions(which).states, seen), "dict")

    def _facts(self) -> dict[str, Any]:
        theirs = self._players[OPPONENT].games
        return super()._facts() | {"seat": self._batch.games.seat.copy(), "rival_score": theirs.total.copy()}

    def _drawn(self, game: int) -> Any:
        seat, cards = int(self._batch.games.seat[game]), [batch.card(game) for batch in self._players]
        order, position = -1 if seat else 1, self._batch.positions(np.array([game]))[0]
        return drawing.render_match(
            self.render_mode, ["You", "Opponent"][::order], cards[::order], seat, position
        )


class VersusEnv(gymnasium.Env[Any, Any]):
    """Two-player Yahtzee, from one side. docs/multiplayer.md has the details.

    ## Actions
    As in `Yahtzee-v0`. Within the step that fills a box, the opponent plays its whole turn.

    ## Observation
    `Yahtzee-v0`'s, then the learner's total and seat, then the opponent's card and total.

    ## Rewards
    At the end, 1 for a win, -1 for a loss and 0 for a tie; or with `reward="points"`, as in `Yahtzee-v0`.

    ## Arguments
    - `opponent`: an agent, an object with `predict`, or a function of a `Position`; by default, `random`.
    - `seat`: 0 to go first, 1 to go second, or `"alternate"`, game by game.
    - The rest are `Yahtzee-v0`'s.
    """

    metadata = METADATA

    def __init__(
        self, rules: RulesLike = "official", render_mode: str | None = None, **arguments: Any
    ) -> None:
        self._games = games = VersusVectorEnv(
            1, rules=rules, render_mode=render_mode, autoreset_mode=AutoresetMode.DISABLED, **arguments
        )
        self.rules, self.render_mode, self._over = games.rules, render_mode, True
        self.observation_space, self.action_space = games.single_observation_space, games.single_action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observations, info = self._games.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        self._over = False
        return one_by_one(observations)[0], _first(info)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._over:
            raise gymnasium.error.ResetNeeded("No game is in progress. Call reset() to start one.")
        observations, rewards, over, _, info = self._games.step(
            [checked_action(action, N_HOLDS + len(self.rules.boxes))]
        )
        self._over = bool(over[0])
        return one_by_one(observations)[0], float(rewards[0]), self._over, False, _first(info)

    def action_masks(self) -> Mask:
        return np.asarray(self._games.action_masks()[0])

    @property
    def position(self) -> Position:
        return self._games.positions[0]

    @property
    def card(self) -> Card:
        return self._games.cards[0]

    def render(self) -> Any:
        return self._games.render()[0]


def _first(info: dict[str, Any]) -> dict[str, Any]:
    return {key: rows[0] if rows.ndim > 1 else rows[0].item() for key, rows in info.items() if key[0] != "_"}
