"""`MaskablePPO`, set up from a config, with its schedules and a faster way to collect rollouts.

The loss and the update are sb3-contrib's own. `training/tasks.py` chooses the environment, the policy and
the buffer.
"""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import ConstantSchedule

from yahtzee_agents.configuration.settings import NETWORK_HOOKS, Config
from yahtzee_agents.ppo.body import bodies_in_bfloat16
from yahtzee_agents.ppo.optimizer import Muon
from yahtzee_agents.ppo.threads import Threads
from yahtzee_agents.ppo.vec_env import YahtzeeVecEnv
from yahtzee_env.encoding.observation import Floats
from yahtzee_env.encoding.states import Mask
from yahtzee_env.errors import InputError

MAX_NORM = 1e6  # a healthy network's weights have a norm of some hundreds

Reward = Callable[..., Floats]  # of the points, observations, actions, next observations and ends of a step


class DivergedError(InputError):
    """The network's numbers have become huge or NaN."""


def learning_rate(config: Config, done: float) -> float:
    """The rate when the share `done` of the run is done: it rises over the warm-up, then falls to zero."""
    share = done / config.warmup if done < config.warmup else (1 - done) / (1 - config.warmup)
    return config.learning_rate * max(share, 0.0)


def falling(first: float, last: float, done: float) -> float:
    """A value that falls from `first` to `last` over the run: exponentially, or linearly if `last` is 0."""
    done = min(done, 1.0)
    return float(first * (last / first) ** done if last else first * (1 - done))


def _optimizer(config: Config, policy: torch.nn.Module, threads: Threads) -> Muon:
    hidden_layers = policy.get_submodule("mlp_extractor").modules() if config.optimizer == "muon" else ()
    for_muon = {layer.weight for layer in hidden_layers if isinstance(layer, torch.nn.Linear)}
    learning = [parameter for parameter in policy.parameters() if parameter.requires_grad]
    matrices = [parameter for parameter in learning if parameter in for_muon]
    others = [parameter for parameter in learning if parameter not in for_muon]
    dtype = torch.bfloat16 if config.precision == "bfloat16" else torch.float32
    return Muon(matrices, others, threads, dtype, weight_decay=config.weight_decay, fused=True)


def _is_ours(config: Config) -> bool:
    """Whether the whole network is this package's own."""
    return config.policy == "yahtzee" and not config.hooks(NETWORK_HOOKS)


def _threads(config: Config) -> Threads:
    """Give the run's threads to our own policy, or else to torch.

    Other networks may have state, or draw random numbers, so they are never called from two threads at once.
    """
    by_rows = _is_ours(config) and config.device == "cpu"
    torch.set_num_threads(1 if by_rows else config.threads)
    return Threads(config.threads if by_rows else 1)


class YahtzeePPO(MaskablePPO):
    """The learner of `yahtzee train`.

    `points_per_reward` turns the environment's rewards into points, the unit of `temperature` and
    `reward_scale`. `reward`, if given, replaces them with a user's own. The other keywords are
    `MaskablePPO`'s: the policy, its arguments and the buffer's class.
    """

    ep_info_buffer: deque[dict[str, float]]

    def __init__(
        self,
        config: Config,
        games: YahtzeeVecEnv,
        points_per_reward: float,
        reward: Reward | None = None,
        **parts: Any,
    ) -> None:
        self._reward = reward
        self.config = config
        self.games = games
        self._points_per_reward = points_per_reward
        self._threads = _threads(config)
        super().__init__(
            env=games,
            learning_rate=config.learning_rate,
            n_steps=config.rollout_steps,
            batch_size=config.batch_size,
            n_epochs=config.n_epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            vf_coef=config.vf_coef,
            max_grad_norm=config.max_grad_norm,
            rollout_buffer_kwargs={"average_rolls": config.average_rolls, "threads": self._threads},
            stats_window_size=1000,
            seed=config.seed,
            device=config.device,
            **parts,
        )
        self._stock_optimizer = self.policy.optimizer
        self.policy.optimizer = _optimizer(config, self.policy, self._threads)
        if not _is_ours(config):  # a NaN must not reach a network that would fail on it in its own words
            self.policy.optimizer.register_step_post_hook(lambda *_: self._require_sane_weights())
        self.ep_info_buffer = deque(maxlen=self._stats_window_size)
        self.ep_success_buffer = deque()
        self._total_timesteps = config.total_steps
        self.continue_from(0, self.games.reset())

    def continue_from(self, steps: int, observations: Any) -> None:
        """Set the step count, and the observations that the next rollout starts from."""
        self.num_timesteps = self._num_timesteps_at_start = steps
        self.start_time = time.time_ns()
        self._last_obs = observations
        self._last_episode_starts = self.games.state()["length"] == 0

    def update(self, callback: BaseCallback | None = None) -> bool:
        """Play one rollout and learn from it. Returns False if the callback has asked to stop."""
        with bodies_in_bfloat16(self.policy) if self.config.precision == "bfloat16" else nullcontext():
            go_on = self.collect_rollouts(self.games, callback, self.rollout_buffer, self.n_steps)
            self._update_current_progress_remaining(self.num_timesteps, self._total_timesteps)
            self.train()
        return go_on

    def get_parameters(self) -> dict[str, Any]:
        """What `save` stores, for a callback. The stock class could not load our optimizer's state."""
        return super().get_parameters() | {"policy.optimizer": self._stock_optimizer.state_dict()}

    def _excluded_save_params(self) -> list[str]:
        ours = [
            "config",
            "games",
            "_reward",
            "_threads",
            "_stock_optimizer",
            "rollout_buffer_class",
            "rollout_buffer_kwargs",
        ]
        return super()._excluded_save_params() + ours

    def _require_sane(self, tensors: Iterable[torch.Tensor]) -> None:
        if not torch.nn.utils.get_total_norm(tensors) < MAX_NORM:  # also true of NaN
            raise DivergedError(f"Training diverged at step {self.num_timesteps:,}. Lower learning_rate.")

    def _require_sane_weights(self) -> None:
        self._require_sane(self.policy.parameters())

    def _done(self) -> float:
        """The share of the run that is done, at the latest rollout's middle, so that no rate is zero."""
        return max(self.num_timesteps / self.config.rollout_size - 0.5, 0) / self.config.rollouts

    def _temperature(self) -> float:
        return falling(self.config.temperature, self.config.final_temperature, self._done())

    def train(self) -> None:
        self.lr_schedule = ConstantSchedule(learning_rate(self.config, self._done()))
        self.ent_coef = falling(self.config.ent_coef, self.config.final_ent_coef, self._done())
        self.logger.record("train/temperature", self._temperature())
        self.logger.record("train/ent_coef", self.ent_coef)
        with self._sharing_minibatches():
            super().train()
        self._require_sane_weights()

    @contextmanager
    def _sharing_minibatches(self) -> Iterator[None]:
        """Within the block, the threads share `evaluate_actions`, which is most of the base class's work."""
        if self._threads.count == 1:
            yield
            return
        learning = [parameter for parameter in self.policy.parameters() if parameter.requires_grad]

        def actor(observations: Any, actions: torch.Tensor, masks: Any) -> torch.Tensor:
            distribution: Any = self.policy.get_distribution(observations, masks)
            return torch.stack([distribution.log_prob(actions), distribution.entropy()], dim=1)

        def critic(observations: Any, *_: Any) -> torch.Tensor:
            return self.policy.predict_values(observations)

        def shared(observations: Any, actions: torch.Tensor, action_masks: Any) -> Any:
            batches = observations, actions, action_masks
            of_actor, values = self._threads.with_gradients([actor, critic], learning, *batches)
            return values, *of_actor.unbind(dim=1)

        vars(self.policy)["evaluate_actions"] = shared
        try:
            yield
        finally:
            del self.policy.evaluate_actions

    def _sample(self, inputs: Any, masks: Mask) -> tuple[torch.Tensor, ...]:
        """Draw a move for each game. Returns the moves, their log-probabilities and the entropies."""
        if self._threads.count == 1:
            distributions = [self.policy.get_distribution(inputs, masks)]
        else:
            distributions = self._threads.by_piece(self.policy.get_distribution, inputs, masks)
        parts = []
        for distribution in distributions:  # in this thread, so that the random numbers come in order
            entropy: Any = distribution.entropy()
            self._require_sane([entropy])
            chosen = distribution.sample()
            parts.append((chosen, distribution.log_prob(chosen), entropy))
        return tuple(map(torch.cat, zip(*parts, strict=True)))

    @torch.no_grad()
    def collect_rollouts(
        self,
        env: Any,
        callback: BaseCallback | None,
        rollout_buffer: Any,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """Fill the buffer, as the base class does, but with no Python loop over games and no critic.

        A callback that asks to stop is not called again, but the rollout is finished, so no step is wasted.
        """
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        go_on = True
        if callback:
            callback.on_rollout_start()
        no_values = torch.zeros(env.num_envs)  # the buffer computes them all at the end
        temperature = self._temperature()
        for _ in range(n_rollout_steps):
            observations = self._last_obs
            masks = env.action_masks()
            inputs = rollout_buffer.policy_inputs(self.policy, observations)
            chosen, log_probs, entropy = self._sample(inputs, masks)
            actions = chosen.numpy(force=True)
            self._last_obs, rewards, dones, info = env.step_arrays(actions)
            self.num_timesteps += env.num_envs
            self.ep_info_buffer.extend(info["episodes"])
            if callback and go_on:
                usual_names = {
                    "new_obs": self._last_obs,
                    "action_masks": masks,
                    "infos": env.infos(dones, info),
                }
                callback.update_locals(locals() | usual_names)
                go_on = bool(callback.on_step())
            if self._reward:
                rewards = self._reward(
                    rewards, observations, actions, _led_to(self._last_obs, dones, info), dones
                )
            rewards = rewards * self._points_per_reward
            if temperature:
                # A move's surprise averages zero, so the critic still learns points. It cancels the part of
                # the advantage that the policy already knows, which an entropy bonus leaves in as noise.
                surprise = -log_probs - entropy
                rewards = rewards + temperature * surprise.numpy(force=True)
            rollout_buffer.add(
                observations,
                actions,
                rewards * self.config.reward_scale,
                self._last_episode_starts,
                no_values,
                log_probs,
                action_masks=masks,
            )
            self._last_episode_starts = dones
        rollout_buffer.finish(self.policy, self._last_obs, dones)
        if callback:
            callback.on_rollout_end()
        return go_on


def _led_to(observations: Floats, dones: Mask, info: dict[str, Any]) -> Floats:
    """The observation that each move led to. Where a game ended, that is its last, and not the next's."""
    following = observations.copy()
    if dones.any():
        following[dones] = np.stack(info["final_obs"][dones])
    return following
