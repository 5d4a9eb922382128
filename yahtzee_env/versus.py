"""`YahtzeeVersus-v0`: one learner against an opponent, in a batch or alone."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from yahtzee_env import drawing
from yahtzee_env.agent.adapters import as_agent
from yahtzee_env.agent.base import RandomAgent
from yahtzee_env.card import Card
from yahtzee_env.encoding.actions import action_layout
from yahtzee_env.encoding.states import Ints, Mask
from yahtzee_env.errors import InputError, one_of, quoted
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import RulesLike
from yahtzee_env.simulation.arguments import METADATA, REWARDS, Start, checked_action, ignore_options
from yahtzee_env.simulation.batch import Batch
from yahtzee_env.simulation.match import play_turn, standings, start_two_player_games, totals
from yahtzee_env.simulation.match_observation import match_space, observe, one_by_one, with_standings
from yahtzee_env.simulation.spec import PlainSpec
from yahtzee_env.vector_env import YahtzeeVectorEnv
from yahtzee_env.winners import zero_sum_outcomes

LEARNER, OPPONENT = range(2)


class VersusVectorEnv(YahtzeeVectorEnv):
    """`num_envs` games of `YahtzeeVersus-v0`. The opponent is asked about all its games at once."""

    _calls_user_code = True  # the opponent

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
        if arguments.get("starts") is not None:
            raise InputError("A match always starts from empty cards. Leave out starts.")
        self._seat = seat
        self._reward = one_of("reward", reward, REWARDS)
        super().__init__(num_envs, **arguments)
        self._opponent = RandomAgent(self.rules) if opponent is None else as_agent(opponent, self.rules)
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

    def _start(self, options: dict[str, Any]) -> None:
        ignore_options(options)

    def _begin(self, which: Ints, start: Start | None) -> None:
        ours, theirs = (batch.games for batch in self._players)
        theirs.slot_key[which] = ours.slot_key[which]
        theirs.number[which] = ours.number[which]
        seats = ours.number[which] % 2 if self._seat == "alternate" else np.full(len(which), self._seat)
        start_two_player_games(self._players, which, seats)
        play_turn(self._players, OPPONENT, self._opponent.act, which[seats == 1])

    def _move(self, actions: Any, which: Ints | None) -> tuple[NDArray[np.float64], Mask]:
        before = self._batch.states.open.copy()
        points, illegal = super()._move(actions, which)
        scored = self._batch.states.open != before
        play_turn(self._players, OPPONENT, self._opponent.act, np.flatnonzero(scored))
        if self._reward == "points":
            return points, illegal
        outcomes = zero_sum_outcomes(totals(self._players))[:, LEARNER]
        return np.where(scored & ~self._batch.playing, outcomes, 0.0), illegal

    def _observe(self, which: Ints | None = None) -> Any:
        seen = standings(self._players, LEARNER, np.arange(self.num_envs) if which is None else which)
        if self._arguments.observation == "vector":
            return with_standings(self.rules, self._batch.vectors(which), seen)
        return observe(Positions(self.rules, self._batch.positions(which).states, seen), "dict")

    def _info_fields(self) -> dict[str, Any]:
        theirs = self._players[OPPONENT].games
        return super()._info_fields() | {
            "seat": self._batch.games.seat.copy(),
            "rival_score": theirs.total.copy(),
        }

    def _drawn(self, game: int) -> Any:
        seat = int(self._batch.games.seat[game])
        names = ["You", "Opponent"]
        cards = [batch.card(game) for batch in self._players]
        if seat == 1:
            names.reverse()
            cards.reverse()
        position = self._batch.positions(np.array([game]))[0]
        return drawing.render_match(self.render_mode, names, cards, seat, position)


class VersusEnv(PlainSpec, gymnasium.Env[Any, Any]):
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

    def render(self) -> Any:
        return self._games.render()[0]

    def _note_moves(self) -> None:
        self._games._note_moves()

    @property
    def _moves(self) -> list[tuple[Position, int]]:
        return [(positions[0], int(actions[0])) for _, positions, actions in self._games._moves or []]


def _first(info: dict[str, Any]) -> dict[str, Any]:
    """A batch's `info` for its first game, as a single environment gives it."""
    return {key: rows[0] if rows.ndim > 1 else rows[0].item() for key, rows in info.items() if key[0] != "_"}
