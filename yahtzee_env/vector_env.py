"""`Yahtzee-v0` as a Gymnasium vector environment, on the compiled batch."""

from collections.abc import Callable, Sequence

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike, NDArray

from yahtzee_env import drawing
from yahtzee_env.card import Card
from yahtzee_env.dice import dice_tables
from yahtzee_env.encoding.observation import as_dict
from yahtzee_env.encoding.seeding import branch, branches, seed_key
from yahtzee_env.encoding.states import Ints, Mask, Standings
from yahtzee_env.errors import InputError, unknown, whole_number
from yahtzee_env.goals import POINTS, Goal, Observation
from yahtzee_env.migrations import Fields
from yahtzee_env.position import Positions
from yahtzee_env.rules import RulesLike, as_rules
from yahtzee_env.simulation.arguments import METADATA, Arguments, Info, Start, Starts, Step
from yahtzee_env.simulation.batch import Batch
from yahtzee_env.simulation.observations import one_by_one
from yahtzee_env.simulation.storable import Dealt, PlainSpec, Storable

Seeds = int | Sequence[int | None] | None

# The single environment's names for what the batch has a row of for each game.
BY_GAME = {"position": "positions", "card": "cards", "action_masks": "action_masks", "render": "render"}


class YahtzeeVectorEnv(Dealt, PlainSpec, Storable, VectorEnv[Observation, ArrayLike, Observation]):
    """`num_envs` games of `Yahtzee-v0`, stepped together by compiled code.

    It takes the single environment's arguments, and `autoreset_mode`: "next-step", "same-step" or
    "disabled", as text or as Gymnasium's enum. `max_episode_steps` truncates games, as `TimeLimit` does.
    """

    __slots__ = ("_arguments", "_batch", "_everyone", "_max_steps", "_moves", "_paid", "_started", "_steps")
    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        rules: RulesLike = "official",
        observation: str = "vector",
        distinct_holds: bool = True,
        on_illegal: str = "forfeit",
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        starts: Starts | None = None,
        max_episode_steps: int | None = None,
        *,
        goal: Goal = POINTS,
    ) -> None:
        self.num_envs = whole_number("num_envs", num_envs, 1)
        self.rules = rules = as_rules(rules)
        self.render_mode = render_mode
        self.autoreset_mode = _autoreset_mode(autoreset_mode)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self._arguments = Arguments(rules, observation, distinct_holds, on_illegal, render_mode, starts, goal)
        self._paid = goal  # the goal whose rewards are paid
        self._batch = Batch(self.rules, self.num_envs)
        self.single_observation_space, self.single_action_space = self._arguments.spaces()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._batch.seed(branches(seed_key(None), 0, self.num_envs))
        self._everyone = np.ones(self.num_envs, bool)
        self._started = False
        self._moves: list[tuple[Ints, Positions, Ints]] | None = None
        self._steps = np.zeros(self.num_envs, np.int64)  # of each game, counted only if there is a limit
        self._max_steps = None
        if max_episode_steps is not None:
            self._max_steps = whole_number("max_episode_steps", max_episode_steps, 1)

    _build: Callable[..., None] = __init__

    def reset(self, *, seed: Seeds = None, options: Info | None = None) -> tuple[Observation, Info]:
        """Start every game, or those in `options["reset_mask"]`. `seed` is one seed, or one a slot."""
        options = dict(options or {})
        chosen = self._reset_mask(options.pop("reset_mask", None))
        start = self._start(options)
        which = np.flatnonzero(chosen)
        self._seed(seed, which)
        self._restart(which, start)
        self._started = True
        return self._show(np.zeros(self.num_envs, bool), chosen)

    def step(self, actions: ArrayLike) -> Step:
        """Play an action in every game. A step that raises changes no game."""
        self._require_reset()
        if not self._calls_user_code:
            return self._step(actions)
        before = {name: array.copy() for name, array in self.arrays().items()}
        try:
            return self._step(actions)
        except BaseException:
            self.restore(before)
            raise

    def action_masks(self) -> Mask:
        """The masks of legal actions, as booleans of shape [game, action]."""
        self._require_reset()
        return self._batch.masks(self._arguments.distinct_holds)

    @property
    def positions(self) -> Positions:
        """Each game's `Position`, as a sequence that `Solution.action_values` reads at full speed."""
        self._require_reset()
        return self._batch.positions()

    @property
    def cards(self) -> tuple[Card, ...]:
        """Each game's score card so far."""
        self._require_reset()
        return tuple(map(self._batch.card, range(self.num_envs)))

    def call(self, name: str, *args: object, **kwargs: object) -> tuple[Observation, ...]:
        """What the single environment's attribute or method of this name gives, for each game."""
        if name in BY_GAME:
            value = getattr(self, BY_GAME[name])
        elif callable(value := getattr(self, f"single_{name}" if name.endswith("_space") else name)):
            raise AttributeError(f"The batch cannot call {name!r} game by game. Call it on the batch.")
        if args or kwargs:
            raise TypeError(f"The games' {name!r} takes no arguments.")
        if name in BY_GAME:
            return tuple(value() if callable(value) else value)
        return (value,) * self.num_envs

    get_attr = call

    def render(self) -> tuple[Observation, ...]:
        """Draw each game, as `render_mode` says."""
        games = zip(self.cards, self.positions, strict=True)
        return tuple(drawing.render(self.render_mode, card, position) for card, position in games)

    def observations(self, which: Ints | None = None) -> Observation:
        """The observations of the games in these slots, or in all."""
        batch = self._batch
        if self._arguments.observation == "vector":
            own: Observation = batch.vectors(which)
        else:
            own = as_dict(self.rules, *batch.positions(which).states)
        totals = batch.games.total if which is None else batch.games.total[which]
        return self._arguments.goal.observe(self.rules, own, totals, self._standings(which))

    def take_moves(self) -> list[tuple[Ints, Positions, Ints]]:
        """The slots, positions and actions of each step since the last call, whatever wrappers do."""
        moves = self._moves or []
        self._moves = []
        return moves

    def arrays(self) -> dict[str, NDArray[np.integer]]:
        """The games in progress and their dice's keys: the arrays themselves, not copies."""
        return self._batch.arrays() | ({"steps": self._steps} if self._max_steps else {})

    def state_of_play(self) -> Fields:
        return {**self.arrays(), "started": self._started}

    def restore(self, state: Fields) -> None:
        self._started = state.get("started", True)
        for name, array in self.arrays().items():
            array[...] = state.get(name, 0)

    def _arguments_given(self) -> Fields:
        own = {"num_envs": self.num_envs, "autoreset_mode": self.autoreset_mode}
        return vars(self._arguments) | own | {"max_episode_steps": self._max_steps}

    def _redraw(self, seed: int) -> None:
        self._batch.redraw(branches(seed_key(seed), 0, self.num_envs))

    def _standings(self, which: Ints | None = None) -> Standings | None:
        """How the games stand against their rivals. In solitaire there are none."""
        return None

    @property
    def _calls_user_code(self) -> bool:
        """Whether a step may raise after it has changed some games."""
        return self._arguments.starts is not None

    def _step(self, actions: ArrayLike) -> Step:
        batch = self._batch
        playing = batch.playing
        if self._max_steps:
            playing &= self._steps < self._max_steps
        if self.autoreset_mode is AutoresetMode.DISABLED and not playing.all():
            raise ResetNeeded(
                f"Game {playing.argmin()} is over. Call reset(options={{'reset_mask': terminated}}) first."
            )
        before = None if self._moves is None else batch.positions(movers := np.flatnonzero(playing))
        points, illegal = self._move(actions, np.flatnonzero(playing) if self._max_steps else None)
        if self._moves is not None and before is not None:
            self._moves.append((movers, before, np.asarray(actions)[movers]))
        ended = terminated = playing & ~batch.playing
        rewards = np.asarray(
            self._paid.reward(points, terminated, batch.games.total, self._standings()), float
        )
        truncated = np.zeros(self.num_envs, bool)
        if self._max_steps:
            self._steps += playing
            truncated = playing & (self._steps == self._max_steps)
            ended = terminated | truncated
        final = {}
        if self.autoreset_mode is AutoresetMode.NEXT_STEP:
            self._restart((~playing).nonzero()[0])
        elif self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
            final = self._final(ended, illegal)
            illegal = illegal & ~ended
            self._restart(np.flatnonzero(ended))
        observations, info = self._show(illegal, self._everyone)
        return observations, rewards, terminated, truncated, info | final

    def _start(self, options: Info) -> Start | None:
        return Start.read(self.rules, options) if options else None

    def _restart(self, which: Ints, start: Start | None = None) -> None:
        self._begin(which, start)
        if self._max_steps:
            self._steps[which] = 0

    def _begin(self, which: Ints, start: Start | None) -> None:
        if start or not self._arguments.starts:
            self._batch.reset(which, start)
            return
        games = self._batch.games
        keys = branch(games.slot_key[which], games.number[which])
        starts = [self._arguments.start_of(key) for key in keys.tolist()]
        for slot, own_start in zip(which[:, None], starts, strict=True):
            self._batch.reset(slot, own_start)

    def _move(self, actions: ArrayLike, which: Ints | None) -> tuple[NDArray[np.float64], Mask]:
        return self._batch.step(actions, self._arguments.on_illegal == "forfeit", which)

    def _require_reset(self) -> None:
        if not self._started:
            raise ResetNeeded("No game has started. Call reset() first.")

    def _reset_mask(self, given: ArrayLike | None) -> Mask:
        if given is None:
            return self._everyone
        mask = np.asarray(given)
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise InputError(f"reset_mask must be {self.num_envs} booleans, not {mask.dtype} {mask.shape}.")
        if not mask.all():
            self._require_reset()
        return mask

    def _seed(self, seed: Seeds, which: Ints) -> None:
        if isinstance(seed, Sequence | np.ndarray):
            if len(seed) != self.num_envs:
                raise InputError(f"Give one seed, or one for each of {self.num_envs} games, not {len(seed)}.")
            which = np.array([slot for slot in which if seed[slot] is not None], np.int64)
            self._batch.seed(np.array([branch(seed_key(seed[slot]), 0) for slot in which], np.uint64), which)
        elif seed is not None:
            self._batch.seed(branches(seed_key(seed), 0, self.num_envs)[which], which)
            super().reset(seed=int(seed))

    def _info_fields(self) -> Info:
        return {
            "action_mask": self._batch.masks(self._arguments.distinct_holds).view(np.int8),
            "dice": dice_tables(self.rules.dice).roll_dice.take(self._batch.states.roll, axis=0),
            "rolls_left": self._batch.states.rolls_left.copy(),
            "score": self._batch.games.total.copy(),
        }

    def _info(self, illegal: Mask, present: Mask) -> Info:
        """Gymnasium wants a `_key` beside each key, which says for which games it is `present`."""
        info = self._info_fields() | {"illegal_action": illegal}
        return info | {f"_{key}": present.copy() for key in info}

    def _show(self, illegal: Mask, present: Mask) -> tuple[Observation, Info]:
        if self.render_mode == "human":
            self.render()
        return self.observations(), self._info(illegal, present)

    def _final(self, ended: Mask, illegal: Mask) -> Info:
        """The ends of games, laid out as `SyncVectorEnv` does: an object array, None where a game goes on."""
        which = np.flatnonzero(ended)
        rows = one_by_one(self.observations(which))
        observations = np.full(self.num_envs, None, object)
        observations[which] = np.fromiter(rows, object, len(which))
        return {
            "final_obs": observations,
            "_final_obs": ended.copy(),
            "final_info": self._info(illegal, ended),
            "_final_info": ended.copy(),
        }


def _autoreset_mode(mode: AutoresetMode | str) -> AutoresetMode:
    """The mode that is meant by Gymnasium's enum, its value, `same-step` or `same_step`."""
    for known in AutoresetMode:
        if mode is known or str(mode).lower().replace("-", "").replace("_", "") == known.value.lower():
            return known
    raise unknown("autoreset_mode", mode, ["next-step", "same-step", "disabled"])
