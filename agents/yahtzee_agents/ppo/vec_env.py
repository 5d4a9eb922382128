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

from yahtzee_agents.tensor_files import Arrays
from yahtzee_env.errors import InputError, whole_number
from yahtzee_env.observation import Floats
from yahtzee_env.states import Mask
from yahtzee_env.vector_env import BY_GAME, YahtzeeVectorEnv
from yahtzee_env.versus import VersusVectorEnv


def make_vec_env(n_envs: int, seed: int | None = None, **env_arguments: Any) -> "YahtzeeVecEnv":
    """`n_envs` games of `Yahtzee-v0` for Stable-Baselines3. It takes the environment's arguments.

    With `opponent` among them, the games are `YahtzeeVersus-v0`'s.
    """
    n_envs = whole_number("n_envs", n_envs, 1)
    if "autoreset_mode" in env_arguments:
        raise InputError("A VecEnv always resets in the same step. Leave out autoreset_mode.")
    kind = VersusVectorEnv if "opponent" in env_arguments else YahtzeeVectorEnv
    env = YahtzeeVecEnv(kind(n_envs, autoreset_mode=AutoresetMode.SAME_STEP, **env_arguments))
    if seed is not None:
        env.seed(seed)
    return env


class YahtzeeVecEnv(VecEnv):
    """Gives `terminal_observation` and `info["episode"]`, so it needs no `Monitor`."""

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

    def reset(self) -> Any:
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
        self._returns[:], self._lengths[:] = 0, 0
        self.reset_infos = _by_game(info)
        return observations

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, info = self.step_arrays(self._actions)
        infos = _by_game(info)
        if len(ended := np.flatnonzero(dones)):
            lasts = _by_game(info["final_info"], ended)
            for game, last, episode in zip(ended.tolist(), lasts, info["episodes"], strict=True):
                self.reset_infos[game], infos[game] = infos[game], last
                last["terminal_observation"] = info["final_obs"][game]
                last["TimeLimit.truncated"] = False
                last["episode"] = episode
        return observations, rewards, dones, infos

    def step_arrays(self, actions: Any) -> tuple[Any, Floats, Mask, dict[str, Any]]:
        """`step` without a dict for each game: `info` is the batch's, plus the `episodes` that ended."""
        observations, rewards, dones, _, info = self.games.step(actions)
        self._returns += rewards
        self._lengths += 1
        ended = zip(self._returns[dones].tolist(), self._lengths[dones].tolist(), strict=True)
        seconds = time.time() - self._began
        info["episodes"] = [{"r": total, "l": length, "t": seconds} for total, length in ended]
        self._returns[dones], self._lengths[dones] = 0, 0
        return observations, rewards.astype(np.float32), dones, info

    def action_masks(self) -> Mask:
        """[game, action]."""
        return self.games.action_masks()

    def state(self) -> Arrays:
        """The games in progress and their dice streams: the arrays themselves, not copies."""
        return self.games._state() | {"return": self._returns, "length": self._lengths}

    def restore(self, state: Arrays) -> Any:
        """Take up another's `state`, after a reset. Returns the observations."""
        for name, array in self.state().items():
            array[...] = state[name]
        return self.games._observe()

    def has_attr(self, attr_name: str) -> bool:
        return attr_name in BY_GAME or hasattr(self.games, attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        rows = self.games.call(attr_name)
        return [rows[game] for game in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"Cannot set {attr_name!r} on the batch's games. Pass it to make_vec_env.")

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        return self.get_attr(method_name, indices)

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        # Evaluation asks for a `Monitor` to learn whether `info["episode"]` can be trusted.
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Any]:
        return self.games.render()

    def close(self) -> None:
        self.games.close()


def _by_game(info: dict[str, Any], games: Any = slice(None)) -> list[dict[str, Any]]:
    """Stable-Baselines3 wants a dict for each game."""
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
