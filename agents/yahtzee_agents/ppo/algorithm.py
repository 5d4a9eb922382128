"""PPO, as one loop for every device: play a rollout, and then learn from it.

`collect_rollouts` and `train` are plain tensor code, which gives the update of sb3-contrib's own.
With games on the device, they read nothing on the host, so a CUDA graph can repeat them. To keep that so:

- A number that changes from one update to the next is a tensor, which `update` fills.
- A tensor that lasts from one update to the next is changed in place.
- There is no `item`, no `if` on a tensor, no indexing by a mask, and no tensor made from Python's data.

`training/tasks.py` chooses the games, the policy and the buffer.
"""

import time
from collections import deque
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from torch import Tensor

from yahtzee_agents.configuration.settings import NETWORK_HOOKS, Config
from yahtzee_agents.ppo.body import bodies_in_bfloat16
from yahtzee_agents.ppo.buffer import Minibatch, Step, Valued
from yahtzee_agents.ppo.distribution import LeanDistribution
from yahtzee_agents.ppo.games import LATEST_EPISODES, Episode, Games, HostGames
from yahtzee_agents.ppo.optimizer import optimizer_for
from yahtzee_agents.ppo.policy import Inputs
from yahtzee_agents.ppo.schedules import Scheduled, scheduled
from yahtzee_agents.ppo.threads import helper_for
from yahtzee_env.encoding.observation import rolls_shown
from yahtzee_env.errors import InputError
from yahtzee_env.migrations import Fields

MAX_NORM = 1e6  # a healthy network's weights have a norm of some hundreds


class DivergedError(InputError):
    """The network's numbers have become huge or NaN."""


class Losses(NamedTuple):
    """What one minibatch gave, for the curves."""

    policy: Tensor
    value: Tensor
    log_ratios: Tensor  # of each move's probability now to its probability when it was played


class YahtzeePPO(MaskablePPO):
    """The learner of `yahtzee train`.

    The keywords are `MaskablePPO`'s: the policy, its arguments and the buffer's class.

    Attributes:
        replay: A recording of `play_and_learn`, such as a CUDA graph, which `update` then runs in its place.
    """

    policy: Any  # ours, the stock one or a user's
    rollout_buffer: Any
    ep_info_buffer: deque[Episode]

    def __init__(self, config: Config, games: Games, **parts: Any) -> None:
        self.config = config
        self.games = games
        self.replay: Callable[[], object] | None = None
        self._points_per_reward = config.goal.points_per_reward  # points are the unit of `temperature`
        # A user's networks may share layers, have state or draw random numbers, so they run in turn.
        self._has_own_network = bool(config.hooks(NETWORK_HOOKS))
        self._helper = helper_for(config)
        torch.set_num_threads(config.threads if self._has_own_network else 1)
        super().__init__(
            env=games.env,
            learning_rate=config.learning_rate,
            n_steps=config.rollout_steps,
            batch_size=config.minibatch_size,
            n_epochs=config.n_epochs,
            gamma=config.gamma,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip_range,
            vf_coef=config.vf_coef,
            max_grad_norm=config.max_grad_norm,
            rollout_buffer_kwargs={"average_rolls": config.average_rolls},
            stats_window_size=LATEST_EPISODES,
            seed=config.seed,
            device=config.device,
            **parts,
        )
        self._scheduled = {name: torch.zeros((), device=self.device) for name in Scheduled._fields}
        self._stock_optimizer = vars(self.policy).get("optimizer")  # our policy has not made one yet
        self.policy.optimizer = optimizer_for(config, self.policy, self._helper)
        if config.policy == "mlp":  # the stock distribution checks its logits on the host
            self.policy.action_dist = LeanDistribution(self.policy.action_dist.action_dim)
        if self._has_own_network:  # a NaN must not reach a network that would fail on it in its own words
            self.policy.optimizer.register_step_post_hook(lambda *_: self._require_sane_weights())
        self.ep_info_buffer = deque(maxlen=self._stats_window_size)
        self.ep_success_buffer = deque()
        self._total_timesteps = config.total_steps
        self._last_obs = games.env.games.observations()  # a saved model shows what it learned on
        self.continue_from(0)

    def continue_from(self, steps: int) -> None:
        """Set the step count, as a run begins or resumes."""
        self.num_timesteps = self._num_timesteps_at_start = steps
        self.start_time = time.time_ns()

    def update(self, callback: BaseCallback | None = None) -> bool:
        """Play one rollout and learn from it. Returns False if the callback has asked to stop.

        All that passes between the host and the device does so here: the schedules, and then the curves.
        """
        steps = self.num_timesteps + self.config.rollout_size
        schedule = scheduled(self.config, self.num_timesteps)
        for name, value in schedule._asdict().items():
            self._scheduled[name].fill_(value)
            self.logger.record(f"train/{name}", value)
        self.ent_coef = schedule.ent_coef
        self._update_current_progress_remaining(steps, self._total_timesteps)
        go_on = True
        if self.replay:
            self.replay()
        else:
            go_on = self.play_and_learn(callback)
        self.num_timesteps = steps
        self._require_sane_weights()
        self.ep_info_buffer.extend(self.games.episodes())
        for name, value in zip(self._curves, torch.stack([*self._curves.values()]).tolist(), strict=True):
            self.logger.record(f"train/{name}", value)
        self.logger.record("train/clip_range", self._clip_range)
        return go_on

    def play_and_learn(self, callback: BaseCallback | None = None) -> bool:
        """The part of an update that stays on the device."""
        with bodies_in_bfloat16(self.policy) if self.config.precision == "bfloat16" else nullcontext():
            go_on = self.collect_rollouts(self.env, callback, self.rollout_buffer, self.n_steps)
            self.train()
        return go_on

    def collect_rollouts(
        self,
        env: object,
        callback: BaseCallback | None,
        rollout_buffer: Any,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        """Fill the buffer. The critic values each step's positions while the actor plays on.

        A callback that asks to stop is not called again, but the rollout is finished, so no step is wasted.
        """
        self.policy.set_training_mode(False)
        go_on = True
        if callback:
            callback.on_rollout_start()
        steps: list[Step] = []
        observations, masks, inputs = self._observe()
        valued = [self._helper.start(partial(self._value, inputs, None))]
        for _ in range(n_rollout_steps):
            actions, log_probs, entropies = self._sample(inputs, masks)
            rewards, dones = self.games.step(actions)
            self.num_timesteps += self.n_envs
            if callback and go_on and isinstance(self.games, HostGames):
                self.ep_info_buffer.extend(self.games.episodes())
                callback.update_locals(self.games.latest_step() | {"rollout_buffer": rollout_buffer})
                go_on = bool(callback.on_step())
            # A move's surprise averages zero, so the critic still learns points. It cancels the part of the
            # advantage that the policy already knows, which an entropy bonus leaves in as noise.
            surprises = -log_probs - entropies
            points = rewards * self._points_per_reward + self._scheduled["temperature"] * surprises
            rewards = points * self.config.reward_scale
            steps.append(Step(inputs, observations, masks, actions, log_probs, entropies, rewards, dones))
            observations, masks, inputs = self._observe()
            valued.append(self._helper.start(partial(self._value, inputs, steps[-1])))
        results = [result() for result in reversed(valued)]  # the helper works from the other end
        rollout_buffer.fill(self.policy, steps, results[::-1], observations)
        if callback:
            callback.on_rollout_end()
        return go_on

    def train(self) -> None:
        """Take a gradient step on each minibatch of the buffer."""
        self.policy.set_training_mode(True)
        optimizer = self.policy.optimizer
        for group in optimizer.param_groups:
            group["lr"] = self._scheduled["learning_rate"]
        parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
        losses = []
        batches = (batch for _ in range(self.n_epochs) for batch in self.rollout_buffer.get(self.batch_size))
        for batch in self._helper.ahead(batches):
            for parameter in parameters:
                parameter.grad = None
            losses.append(self._backward(batch))
            if self.target_kl is not None and _approximate_kl(losses[-1].log_ratios) > 1.5 * self.target_kl:
                break  # only a callback can set this limit
            torch.nn.utils.clip_grad_norm_(parameters, self.max_grad_norm)
            optimizer.step()
        self._curves = self._curves_of(losses)

    def get_parameters(self) -> Fields:
        """What `save` stores, for a callback. The stock class could not load our optimizer's state."""
        stock = self._stock_optimizer or self.policy.new_optimizer()
        return super().get_parameters() | {"policy.optimizer": stock.state_dict()}

    def _excluded_save_params(self) -> list[str]:
        ours = ["config", "games", "replay", "_helper", "_scheduled", "_curves", "_stock_optimizer"]
        return [*super()._excluded_save_params(), *ours, "rollout_buffer_class", "rollout_buffer_kwargs"]

    @property
    def _clip_range(self) -> float:
        return float(self.clip_range(self._current_progress_remaining))  # type: ignore[operator]

    def _observe(self) -> tuple[Tensor, Tensor, Inputs]:
        """The games' observations and masks, and the policy's inputs, which ours works out just once."""
        observations, masks = self.games.observe()
        is_ours = self.config.policy == "yahtzee"
        return observations, masks, self.policy.features(observations) if is_ours else observations

    @torch.no_grad()
    def _sample(self, inputs: Inputs, masks: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Draw a move for each game. Returns the moves, their log-probabilities and the entropies."""
        distribution = self.policy.get_distribution(inputs, masks)
        actions = distribution.sample()
        return actions, distribution.log_prob(actions), distribution.entropy()

    @torch.no_grad()
    def _value(self, inputs: Inputs, before: Step | None) -> Valued:
        """The critic's view of the positions that the step `before` led to, or that a rollout begins in."""
        if before is None or not self.config.average_rolls:
            values = self.policy.predict_values(inputs).flatten()
            return Valued(values, values)
        layout = self.policy.layout
        keeps = layout.actions.keep_of(rolls_shown(layout, before.observations), before.actions)
        return Valued(*self.policy.values_and_averages(inputs, keeps))

    def _backward(self, batch: Minibatch) -> Losses:
        """Compute the gradients of PPO's loss. Our actor and critic are apart, and take a thread each."""
        if self._has_own_network:
            values, log_probs, entropies = self.policy.evaluate_actions(
                batch.inputs, batch.actions, action_masks=batch.action_masks
            )
            policy_loss, value_loss = self._policy_loss(batch, log_probs), self._value_loss(batch, values)
            bonus = self._scheduled["ent_coef"] * (-log_probs if entropies is None else entropies).mean()
            (policy_loss - bonus + self.vf_coef * value_loss).backward()
        else:
            critic = self._helper.start(partial(self._critic_backward, batch))
            policy_loss, log_probs = self._actor_backward(batch)
            value_loss = critic()
        return Losses(policy_loss.detach(), value_loss.detach(), log_probs.detach() - batch.log_probs)

    def _actor_backward(self, batch: Minibatch) -> tuple[Tensor, Tensor]:
        distribution = self.policy.get_distribution(batch.inputs, batch.action_masks)
        log_probs = distribution.log_prob(batch.actions)
        loss = self._policy_loss(batch, log_probs)
        bonus = self._scheduled["ent_coef"] * distribution.entropy().mean() if self.config.ent_coef else 0
        _backward_unless_frozen(loss - bonus)
        return loss, log_probs

    def _critic_backward(self, batch: Minibatch) -> Tensor:
        loss = self._value_loss(batch, self.policy.predict_values(batch.inputs))
        _backward_unless_frozen(self.vf_coef * loss)
        return loss

    def _policy_loss(self, batch: Minibatch, log_probs: Tensor) -> Tensor:
        """PPO's clipped objective, negated."""
        advantages = batch.advantages
        if self.normalize_advantage:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        ratios = (log_probs - batch.log_probs).exp()
        clipped = ratios.clamp(1 - self._clip_range, 1 + self._clip_range)
        return -torch.min(advantages * ratios, advantages * clipped).mean()

    def _value_loss(self, batch: Minibatch, values: Tensor) -> Tensor:
        values = values.flatten()
        if self.clip_range_vf is not None:
            limit = self.clip_range_vf(self._current_progress_remaining)  # type: ignore[operator]
            values = batch.values + (values - batch.values).clamp(-limit, limit)
        return torch.nn.functional.mse_loss(values, batch.returns)

    def _curves_of(self, losses: list[Losses]) -> dict[str, Tensor]:
        """The update's figures, under Stable-Baselines3's names."""
        policy_losses, value_losses, log_ratios = zip(*losses, strict=True)
        log_ratio = torch.cat(log_ratios)
        rollout = self.rollout_buffer.tensors
        entropy = rollout["entropies"].mean()
        last = losses[-1]
        return {
            "policy_gradient_loss": torch.stack(policy_losses).mean(),
            "value_loss": torch.stack(value_losses).mean(),
            "entropy_loss": -entropy,
            "loss": last.policy - self._scheduled["ent_coef"] * entropy + self.vf_coef * last.value,
            "approx_kl": _approximate_kl(log_ratio),
            "clip_fraction": (log_ratio.expm1().abs() > self._clip_range).float().mean(),
            "explained_variance": 1
            - (rollout["returns"] - rollout["values"]).var() / rollout["returns"].var(),
        }

    def _require_sane_weights(self) -> None:
        if not torch.nn.utils.get_total_norm(self.policy.parameters()) < MAX_NORM:  # also true of NaN
            raise DivergedError(f"Training diverged at step {self.num_timesteps:,}. Lower learning_rate.")


def _approximate_kl(log_ratios: Tensor) -> Tensor:
    """How far the policy has moved from the one that played (Schulman, 2020)."""
    return (log_ratios.expm1() - log_ratios).mean()


def _backward_unless_frozen(loss: Tensor) -> None:
    """Compute a loss's gradients, unless a callback has frozen the whole of its network."""
    if loss.requires_grad:
        loss.backward()  # type: ignore[no-untyped-call]
