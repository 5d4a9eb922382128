"""The compiled batch as a Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from yahtzee_agents.storage import Arrays
from yahtzee_env.encoding.observation import Floats
from yahtzee_env.encoding.states import Ints, Mask
from yahtzee_env.errors import InputError, whole_number
from yahtzee_env.goals import Observation
from yahtzee_env.simulation.arguments import Info
from yahtzee_env.target_vector_env import TargetVectorEnv
from yahtzee_env.vector_env import BY_GAME, YahtzeeVectorEnv
from yahtzee_env.versus import VersusVectorEnv

KINDS = {"opponent": VersusVectorEnv, "target": TargetVectorEnv}  # by the argument that asks for each


def make_vec_env(n_envs: int, seed: int | None = None, **env_arguments: Any) -> "YahtzeeVecEnv":
    """Make a compiled batch of games as a Stable-Baselines3 `VecEnv`.

    Args:
        n_envs: How many games to play at once.
        seed: The seed of the first reset.
        **env_arguments: Those of `Yahtzee-v0`. With `opponent` among them, the games are those of
            `YahtzeeVersus-v0`, and take its arguments. With `target`, they are those of `YahtzeeTarget-v0`.
    """
    n_envs = whole_number("n_envs", n_envs, 1)
    if "autoreset_mode" in env_arguments:
        raise InputError("A VecEnv always resets in the same step. Leave out autoreset_mode.")
    if {"opponent", "target"} <= env_arguments.keys():
        raise InputError("A match has no target. Leave out opponent or target.")
    kind = next((kind for name, kind in KINDS.items() if name in env_arguments), YahtzeeVectorEnv)
    env = YahtzeeVecEnv(kind(n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **env_arguments))
    if seed is not None:
        env.seed(seed)
    return env


class YahtzeeVecEnv(VecEnv):
    """A batch as a `VecEnv`. It gives `terminal_observation` and `info["episode"]`, without a `Monitor`."""

    def __init__(self, games: YahtzeeVectorEnv) -> None:
        self.games = games
        super().__init__(games.num_envs, games.single_observation_space, games.single_action_space)
        self.metadata["render_fps"] = games.metadata["render_fps"]
        self._seed: int | None = None
        self._returns = np.zeros(self.num_envs)
        self._lengths = np.zeros(self.num_envs, np.int64)
        self._began = time.time()

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seed the next reset. The slots share one seed, since `seed + i` would let runs share games."""
        self._seed = (
            int(np.random.default_rng().integers(2**32)) if seed is None else whole_number("seed", seed, 0)
        )
        return [self._seed] * self.num_envs

    def reset(self) -> Observation:
        if len(self._options) != self.num_envs:
            raise InputError(f"Give one dict of options, or {self.num_envs}, not {len(self._options)}.")
        first = self._options[0]
        observations, info = self.games.reset(seed=self._seed, options=first)
        for game, options in enumerate(self._options):
            if options is not first and (options or first):  # this game has a start of its own
                only = {"reset_mask": np.arange(self.num_envs) == game}
                observations, info = self.games.reset(seed=self._seed, options=options | only)
        self._seed = None
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self.reset_infos = _by_game(info)
        return observations

    def step_async(self, actions: Ints) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, info = self.step_arrays(self._actions)
        return observations, rewards, dones, self.infos(dones, info)

    def infos(self, dones: Mask, info: Info) -> list[Info]:
        """The dict for each game that `step` gives, from what `step_arrays` gave."""
        infos = _by_game(info)
        if len(ended := np.flatnonzero(dones)):
            lasts = _by_game(info["final_info"], ended)
            for game, last, episode in zip(ended.tolist(), lasts, info["episodes"], strict=True):
                self.reset_infos[game] = infos[game]
                infos[game] = last
                last["terminal_observation"] = info["final_obs"][game]
                last["TimeLimit.truncated"] = not info["terminated"][game]
                last["episode"] = episode
        return infos

    def step_arrays(self, actions: Ints) -> tuple[Observation, Floats, Mask, Info]:
        """`step` without a dict for each game: `info` is the batch's, plus the `episodes` that ended."""
        observations, rewards, terminated, truncated, info = self.games.step(actions)
        dones = terminated | truncated
        info["terminated"] = terminated
        self._returns += rewards
        self._lengths += 1
        ended = zip(self._returns[dones].tolist(), self._lengths[dones].tolist(), strict=True)
        seconds = time.time() - self._began
        info["episodes"] = [{"r": total, "l": length, "t": seconds} for total, length in ended]
        self._returns[dones] = self._lengths[dones] = 0
        return observations, rewards.astype(np.float32), dones, info

    def restart(self, which: Mask) -> None:
        """Start new games in these slots."""
        self.games.reset(options={"reset_mask": which})
        self._returns[which] = self._lengths[which] = 0

    def action_masks(self) -> Mask:
        """The masks of legal actions, as booleans of shape [game, action]."""
        return self.games.action_masks()

    def state(self) -> Arrays:
        """The games in progress and their dice's keys, for checkpoints: the arrays themselves, not copies."""
        return self.games.arrays() | {"return": self._returns, "length": self._lengths}

    def restore(self, state: Arrays) -> None:
        """After a reset, replace the games with those of a saved `state`."""
        self.games.restore(state)
        self._returns[:] = state["return"]
        self._lengths[:] = state["length"]

    def has_attr(self, attr_name: str) -> bool:
        return attr_name in BY_GAME or hasattr(self.games, attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Observation]:
        return self.env_method(attr_name, indices=indices)

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        if not (attr_name == "np_random" and isinstance(value, np.random.Generator) and indices is None):
            raise AttributeError(f"Cannot set {attr_name!r} on the batch's games. Pass it to make_vec_env.")
        self.games.np_random = value

    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **kwargs: object
    ) -> list[Observation]:
        rows = self.games.call(method_name, *args, **kwargs)
        return [rows[game] for game in self._get_indices(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        # Evaluation asks for a `Monitor` to learn whether `info["episode"]` can be trusted.
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Observation]:
        return self.games.render()

    def close(self) -> None:
        self.games.close()


def _by_game(info: Info, games: Ints | slice = slice(None)) -> list[Info]:
    """The batch's `info` as Stable-Baselines3 wants it: a dict for each game."""
    columns = (
        info["action_mask"][games],
        info["dice"][games],
        *(info[key][games].tolist() for key in ("rolls_left", "score", "illegal_action")),
    )
    infos = [
        {"action_mask": mask, "dice": dice, "rolls_left": left, "score": score, "illegal_action": illegal}
        for mask, dice, left, score, illegal in zip(*columns, strict=True)
    ]
    for key in info.keys() & ("seat", "rival_score"):
        for row, value in zip(infos, info[key][games].tolist(), strict=True):
            row[key] = value
    return infos
