"""The games that the learner plays, as tensors: on its own device, or on the host where a run needs that.

Both kinds begin from one compiled batch and roll its dice, so they play the very same games.
"""

from collections import deque
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from yahtzee_agents.ppo.vec_env import YahtzeeVecEnv
from yahtzee_agents.storage import Arrays
from yahtzee_env.array_game import Afterstate, ArrayGame, GameState
from yahtzee_env.encoding.actions import action_layout
from yahtzee_env.encoding.arrays import Array, lookup
from yahtzee_env.encoding.observation import Floats
from yahtzee_env.encoding.tables import tables

Reward = Callable[..., Floats]  # of the points, observations, actions, next observations and ends of a step
Episode = dict[str, float]  # a finished game's return `r` and length `l`, as Stable-Baselines3 logs them

LATEST_EPISODES = 1000  # how many of them the curves average over


class DeviceGames:
    """Solitaire games that never leave the device. Their tensors change in place, as a CUDA graph needs."""

    def __init__(self, env: YahtzeeVecEnv, game: ArrayGame, rollout_steps: int) -> None:
        self.env = env
        self._game = game
        names = (*GameState._fields, "slot_key", "number", "return", "length")
        self._tensors = {name: torch.zeros(env.num_envs, device=game.device).long() for name in names}
        self._ends: deque[Tensor] = deque(maxlen=rollout_steps)  # each step's dones, returns and lengths
        self.restore(env.state())

    def observe(self) -> tuple[Tensor, Tensor]:
        """The observations and the masks."""
        return self._game.observe(self._state())

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Play a move in every game, and start anew where one ends. Returns the rewards and the dones."""
        tensors = self._tensors
        state = self._state()
        after, rewards, dones = self._game.afterstate(state, actions)
        tensors["number"] += dones
        for field, new in zip(state, self._game.roll(after, self._draws(after)), strict=True):
            field.copy_(new)
        tensors["return"] += rewards.long()
        tensors["length"] += 1
        self._ends.append(torch.stack([dones.long(), tensors["return"], tensors["length"]], dim=1))
        tensors["return"].masked_fill_(dones, 0)
        tensors["length"].masked_fill_(dones, 0)
        return rewards, dones

    def episodes(self) -> list[Episode]:
        """The last of the games that ended in the latest rollout."""
        steps = torch.cat(list(self._ends))
        _, totals, lengths = steps[steps[:, 0] == 1][-LATEST_EPISODES:].T.tolist()
        return [{"r": total, "l": length} for total, length in zip(totals, lengths, strict=True)]

    def state(self) -> Arrays:
        """The games in progress, for a checkpoint, under the compiled batch's names."""
        return {name: tensor.numpy(force=True).copy() for name, tensor in self._tensors.items()}

    def restore(self, state: Arrays) -> None:
        """Take up the games of a `state`, or those of the compiled batch's."""
        for name, tensor in self._tensors.items():
            tensor.copy_(torch.from_numpy(state[name].astype(np.int64)))

    def _state(self) -> GameState:
        return GameState(*(self._tensors[name] for name in GameState._fields))

    def _draws(self, after: Afterstate) -> Tensor:
        """The draw that `encoding/seeding.py` gives each game's coming roll."""
        rules = self._game.rules
        game_keys = branch(self._tensors["slot_key"], self._tensors["number"] - 1)
        rolls_made = lookup(tables(rules).turn, after.open) * rules.rolls + rules.rerolls - after.rolls_left
        keys = branch(game_keys, rolls_made)
        n_draws: int = self._game.n_draws
        return (keys % n_draws + (keys < 0) * (2**64 % n_draws)) % n_draws  # as if the keys had no sign


class HostGames:
    """The compiled batch itself, for a run with an opponent or hooks, which are Python and NumPy code.

    `reward`, if given, replaces the rewards with a user's own.
    """

    def __init__(self, env: YahtzeeVecEnv, device: str, reward: Reward | None = None) -> None:
        self.env = env
        self._device = device
        self._reward = reward
        self._episodes: list[Episode] = []
        self._observations = env.games.observations()

    def observe(self) -> tuple[Tensor, Tensor]:
        """The observations and the masks."""
        self._masks = self.env.action_masks()
        return self._tensor(self._observations), self._tensor(self._masks)

    def step(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Play a move in every game, and start anew where one ends. Returns the rewards and the dones."""
        before = self._observations
        chosen = actions.numpy(force=True)
        self._observations, rewards, dones, info = self.env.step_arrays(chosen)
        self._latest = chosen, rewards, dones, info
        self._episodes += info["episodes"]
        if self._reward:
            led_to = self._observations.copy()
            if dones.any():  # where a game ended, the move led to its last observation, and not the next's
                led_to[dones] = np.stack(info["final_obs"][dones])
            rewards = self._reward(rewards, before, chosen, led_to, dones)
        return self._tensor(rewards), self._tensor(dones)

    def latest_step(self) -> dict[str, object]:
        """The latest step, as a Stable-Baselines3 callback finds it in its `locals`."""
        actions, rewards, dones, info = self._latest
        return {
            "action_masks": self._masks,
            "actions": actions,
            "new_obs": self._observations,
            "rewards": rewards,
            "dones": dones,
            "infos": self.env.infos(dones, info),
        }

    def episodes(self) -> list[Episode]:
        """The games that have ended since this was last called."""
        ended = self._episodes
        self._episodes = []
        return ended

    def state(self) -> Arrays:
        """The games in progress, for a checkpoint."""
        return self.env.state()

    def restore(self, state: Arrays) -> None:
        """Take up the games of a `state`."""
        self.env.restore(state)
        self._observations = self.env.games.observations()

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self._device)


Games = DeviceGames | HostGames


def spread_over_the_turns(games: Games, seed: int) -> None:
    """Bring equal shares of the new games to each turn, by filling boxes at random.

    Otherwise all the games go through their cards in step, and a rollout sees only a few of the turns.
    """
    env = games.env
    layout = action_layout(env.games.rules)
    turns = layout.n_boxes
    rng = np.random.default_rng(seed)
    for turn in range(1, turns):
        legal = env.action_masks()[:, layout.boxes]
        boxes = (legal * (1 + rng.random(legal.shape))).argmax(axis=1)
        env.step_arrays(layout.action_of(boxes))
        env.restart(np.arange(env.num_envs) % turns == turn)
    games.restore(env.state())


def branch(keys: Tensor, indices: Tensor) -> Tensor:
    """`seeding.branch`, bit for bit, in the signed integers that torch has."""
    x = keys + (indices + 1) * (0x9E3779B97F4A7C15 - 2**64)
    x = _folded(x, 30) * (0xBF58476D1CE4E5B9 - 2**64)
    x = _folded(x, 27) * (0x94D049BB133111EB - 2**64)
    return _folded(x, 31)


def _folded(x: Tensor, shift: int) -> Tensor:
    """`x ^ (x >> shift)`, with zeros shifted in, rather than copies of the sign."""
    return x ^ ((x >> shift) & ((1 << (64 - shift)) - 1))
