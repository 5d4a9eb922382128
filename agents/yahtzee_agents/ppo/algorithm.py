"""`MaskablePPO`, set up from a config. The update itself is the stock one."""

from collections import deque
from collections.abc import Iterable
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import obs_as_tensor

from yahtzee_agents.config import Config
from yahtzee_agents.ppo.buffer import YahtzeeBuffer
from yahtzee_agents.ppo.optimizer import Muon
from yahtzee_agents.ppo.policy import YahtzeePolicy
from yahtzee_agents.ppo.vec_env import YahtzeeVecEnv, make_vec_env
from yahtzee_agents.ppo.versus import VersusBuffer, VersusPolicy
from yahtzee_agents.rivalry import WIN_POINTS
from yahtzee_env.agent import Agent
from yahtzee_env.errors import InputError
from yahtzee_env.rules import Rules
from yahtzee_env.tables import highest_score

MAX_NORM = 1e6  # a healthy network's weights have a norm of some hundreds


class DivergedError(InputError):
    """The network's numbers have become huge or NaN."""


def learning_rate(config: Config, done: float) -> float:
    """A linear rise over the warm-up, then a linear fall to zero. `done` runs from 0 to 1."""
    share = done / config.warmup if done < config.warmup else (1 - done) / (1 - config.warmup)
    return config.learning_rate * max(share, 0.0)


def falling(first: float, last: float, done: float) -> float:
    """An exponential fall from `first` to `last`, or a linear one if that is zero."""
    done = min(done, 1.0)
    return float(first * (last / first) ** done if last else first * (1 - done))


def _optimizer(config: Config, policy: torch.nn.Module) -> Muon:
    matrices: list[torch.Tensor] = []
    others: list[torch.Tensor] = []
    for name, parameter in policy.named_parameters():
        if not parameter.requires_grad:
            continue
        hidden = name.startswith("mlp_extractor.") and name.endswith(".weight")
        (matrices if hidden and config.optimizer == "muon" else others).append(parameter)
    return Muon(matrices, others, weight_decay=config.weight_decay, fused=True)


def policy_arguments(config: Config) -> dict[str, Any]:
    keywords = {"net_arch": {"pi": config.actor_layers, "vf": config.critic_layers}}
    if config.policy == "mlp":
        return {"policy": "MlpPolicy", "policy_kwargs": keywords}
    ours = config.model_dump(include={"reward_scale", "gated", "table_width"})
    if config.opponent:
        ours["highest_score"] = highest_score(Rules(config.rules))
    return {"policy": VersusPolicy if config.opponent else YahtzeePolicy, "policy_kwargs": keywords | ours}


def games_of(config: Config, count: int, opponent: Agent | None = None) -> YahtzeeVecEnv:
    return make_vec_env(count, rules=config.rules, **({"opponent": opponent} if config.opponent else {}))  # type: ignore[arg-type]


class YahtzeePPO(MaskablePPO):
    ep_info_buffer: deque[dict[str, float]]

    def __init__(self, config: Config, opponent: Agent | None = None) -> None:
        self.config = config
        self.games = games_of(config, config.n_envs, opponent)
        super().__init__(
            env=self.games,
            learning_rate=lambda remaining: learning_rate(config, self._done()),
            n_steps=config.rollout_steps,
            batch_size=config.batch_size,
            n_epochs=config.n_epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            vf_coef=config.vf_coef,
            max_grad_norm=config.max_grad_norm,
            rollout_buffer_class=VersusBuffer if config.opponent else YahtzeeBuffer,
            rollout_buffer_kwargs={"average_rolls": config.average_rolls},
            stats_window_size=1000,
            seed=config.seed,
            device=config.device,
            **policy_arguments(config),
        )
        self.policy.optimizer = _optimizer(config, self.policy)
        self.policy.optimizer.register_step_post_hook(lambda *_: self._require_sane(self.policy.parameters()))
        self.go_on_from(0, self.games.reset())

    def go_on_from(self, steps: int, observations: Any) -> None:
        self.num_timesteps, self._last_obs = steps, observations
        self._last_episode_starts = self.games.state()["length"] == 0

    def _require_sane(self, tensors: Iterable[torch.Tensor]) -> None:
        if not torch.nn.utils.get_total_norm(tensors) < MAX_NORM:  # also true of NaN
            raise DivergedError(f"Training diverged at step {self.num_timesteps:,}. Lower learning_rate.")

    def _done(self) -> float:
        """How far the run is, at the middle of the latest rollout, so that no update has a rate of zero."""
        return max(self.num_timesteps / self.config.rollout_size - 0.5, 0) / self.config.rollouts

    def _temperature(self) -> float:
        return falling(self.config.temperature, self.config.final_temperature, self._done())

    def train(self) -> None:
        self.ent_coef = falling(self.config.ent_coef, self.config.final_ent_coef, self._done())
        self.logger.record("train/temperature", self._temperature())
        self.logger.record("train/ent_coef", self.ent_coef)
        super().train()

    @torch.no_grad()
    def collect_rollouts(
        self,
        env: Any,
        callback: BaseCallback,
        rollout_buffer: Any,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """As the stock method, but with no loops over games, and the critic left to the buffer."""
        rollout_buffer.reset_for(self.policy)
        callback.on_rollout_start()
        no_values, temperature = torch.zeros(env.num_envs), self._temperature()
        for _ in range(n_rollout_steps):
            observations = rollout_buffer.prepared(self.policy, self._last_obs)
            masks = env.action_masks()
            distribution = self.policy.get_distribution(obs_as_tensor(observations, self.device), masks)
            entropy: Any = distribution.entropy()
            self._require_sane([entropy])
            chosen = distribution.sample()
            actions = chosen.numpy(force=True)
            self._last_obs, rewards, dones, info = env.step_arrays(actions)
            self.num_timesteps += env.num_envs
            callback.update_locals(locals())
            if not callback.on_step():
                return False
            self.ep_info_buffer.extend(info["episodes"])
            log_probs = distribution.log_prob(chosen)
            if self.config.opponent:
                rewards = rewards * WIN_POINTS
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
        callback.on_rollout_end()
        return True
