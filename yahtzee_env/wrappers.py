"""Wrappers that change what an environment gives. Each function takes a single environment or a batch."""

from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeVar, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space
from numpy.typing import ArrayLike

from yahtzee_env.encoding.states import after_forfeits
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.goals import Observation, Space
from yahtzee_env.position import Position, Positions
from yahtzee_env.simulation.arguments import Info, Step
from yahtzee_env.solver import solve
from yahtzee_env.solver.regret import regrets
from yahtzee_env.solver.solution import Solution, Values

__all__ = ["mask_in_observation", "regret_in_info", "reward_at_end"]

Single = gymnasium.Env[Any, Any]
Batched = VectorEnv[Any, Any, Any]
EnvT = TypeVar("EnvT", Single, Batched)
Wrapper = gymnasium.Wrapper[Any, Any, Any, Any]


def mask_in_observation(
    env: EnvT, observation_key: str = "observation", mask_key: str = "action_mask"
) -> EnvT:
    """Wrap an environment so that its observation is a dict of the old one and the int8 action mask.

    Args:
        env: A single environment or a batch.
        observation_key: The dict's key for the old observation.
        mask_key: The dict's key for the mask.
    """
    if observation_key == mask_key:
        raise InputError(f"observation_key and mask_key must differ, but both are {quoted(mask_key)}.")
    return _wrapped(env, _Mask, _BatchedMask, observation_key, mask_key)


def reward_at_end(env: EnvT) -> EnvT:
    """Wrap an environment so that every reward is 0 but a game's last, which is the sum of them all."""
    return _wrapped(env, _FinalReward, _BatchedFinalReward)


def regret_in_info(env: EnvT) -> EnvT:
    """Wrap an environment so that `info["regret"]` has the expected points that each move gave up.

    Regret is measured against the best move, so it comes from the solver. It is 0 on reset. It judges the
    moves that the game itself is given, so it may go outside wrappers that change actions.
    """
    return _wrapped(env, _Regret, _BatchedRegret)


def _wrapped(env: EnvT, single: type, batched: type, *arguments: str) -> EnvT:
    if not isinstance(env, gymnasium.Env | VectorEnv):
        raise InputError(f"Expected an environment from gymnasium.make or make_vec, not {quoted(env)}.")
    return cast(EnvT, (batched if isinstance(env, VectorEnv) else single)(env, *arguments))


def _masked_space(keys: tuple[str, str], observations: Space, actions: Space) -> spaces.Dict:
    masks = spaces.Box(0, 1, (spaces.flatdim(actions),), np.int8)
    return spaces.Dict({keys[0]: observations, keys[1]: masks})


class _Mask(Wrapper, RecordConstructorArgs):
    def __init__(self, env: Single, observation_key: str, mask_key: str) -> None:
        RecordConstructorArgs.__init__(self, observation_key=observation_key, mask_key=mask_key)
        super().__init__(env)
        self._keys = observation_key, mask_key
        self.observation_space = _masked_space(self._keys, env.observation_space, env.action_space)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return _paired(self._keys, observation, info["action_mask"]), info

    def step(self, action: SupportsIndex) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return _paired(self._keys, observation, info["action_mask"]), reward, terminated, truncated, info


class _BatchedMask(VectorWrapper):
    def __init__(self, env: Batched, observation_key: str, mask_key: str) -> None:
        super().__init__(env)
        self._keys = observation_key, mask_key
        space = _masked_space(self._keys, env.single_observation_space, env.single_action_space)
        self.single_observation_space = space
        self.observation_space = batch_space(space, env.num_envs)
        self._masks = np.zeros((env.num_envs, *space[mask_key].shape), np.int8)  # type: ignore[misc]

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        observations, info = self.env.reset(seed=seed, options=options)
        return self._shown(observations, info), info

    def step(self, actions: ArrayLike) -> Step:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        for game in np.flatnonzero(info.get("_final_obs", [])):
            last_mask = info["final_info"]["action_mask"][game]
            info["final_obs"][game] = _paired(self._keys, info["final_obs"][game], last_mask)
        return self._shown(observations, info), rewards, terminated, truncated, info

    def _shown(self, observations: Observation, info: Info) -> Info:
        """After a reset of some games, `info` has masks for those alone."""
        np.copyto(self._masks, info["action_mask"], where=info["_action_mask"][:, None])
        return _paired(self._keys, observations, self._masks)


def _paired(keys: tuple[str, str], observation: Observation, mask: ArrayLike) -> Info:
    return {keys[0]: observation, keys[1]: np.array(mask)}


class _FinalReward(Wrapper, RecordConstructorArgs):
    def __init__(self, env: Single) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._owed = 0.0

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        result = self.env.reset(seed=seed, options=options)
        self._owed = 0.0
        return result

    def step(self, action: SupportsIndex) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._owed += float(reward)
        return observation, self._owed if terminated or truncated else 0.0, terminated, truncated, info


class _BatchedFinalReward(VectorWrapper):
    def __init__(self, env: Batched) -> None:
        super().__init__(env)
        self._owed = np.zeros(env.num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        which = (options or {}).get("reset_mask")
        result = self.env.reset(seed=seed, options=options)
        self._owed[slice(None) if which is None else which] = 0
        return result

    def step(self, actions: ArrayLike) -> Step:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        self._owed += rewards
        paid = np.where(terminated | truncated, self._owed, 0.0)
        self._owed -= paid
        return observations, paid, terminated, truncated, info


class _Regret(Wrapper, RecordConstructorArgs):
    def __init__(self, env: Single) -> None:
        RecordConstructorArgs.__init__(self)
        super().__init__(env)
        self._solution = solve(env.get_wrapper_attr("rules"))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, info | {"regret": 0.0}

    def step(self, action: SupportsIndex) -> Step:
        take_moves = self.env.get_wrapper_attr("take_moves")
        take_moves()
        observation, reward, terminated, truncated, info = self.env.step(action)
        regret = _total_regret(self._solution, take_moves())
        return observation, reward, terminated, truncated, info | {"regret": regret}


class _BatchedRegret(VectorWrapper):
    """Under same-step autoreset, a last move's regret is in `final_info`, as all of its `info` is."""

    def __init__(self, env: Batched) -> None:
        super().__init__(env)
        self._games = cast(Any, env.unwrapped)  # the compiled batch, or single environments side by side
        self._solution = solve(self._games.call("rules")[0])

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        observations, info = self.env.reset(seed=seed, options=options)
        return observations, info | {"regret": np.zeros(self.num_envs), "_regret": info["_score"].copy()}

    def step(self, actions: ArrayLike) -> Step:
        self._take_regrets()
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        lost = self._take_regrets()
        ended = terminated | truncated
        if "final_info" in info:
            info["final_info"] |= {"regret": lost * ended, "_regret": ended}
            lost = lost * ~ended
        info |= {"regret": lost, "_regret": np.ones(self.num_envs, bool)}
        return observations, rewards, terminated, truncated, info

    def _take_regrets(self) -> Values:
        """The regret of each game's moves since the last call."""
        if not hasattr(self._games, "take_moves"):
            return np.array(
                [_total_regret(self._solution, moves) for moves in self._games.call("take_moves")]
            )
        lost = np.zeros(self.num_envs)
        for slots, positions, played in self._games.take_moves():
            lost[slots] += _regrets(self._solution, positions, played)
        return lost


def _total_regret(solution: Solution, moves: list[tuple[Position, int]]) -> float:
    return float(_regrets(solution, *zip(*moves, strict=True)).sum()) if moves else 0.0


def _regrets(solution: Solution, given: Iterable[Position], actions: ArrayLike) -> Values:
    positions = Positions.of(solution.rules, given)
    played = after_forfeits(solution.rules, positions.states, actions)
    return regrets(solution.action_values(positions), played)
