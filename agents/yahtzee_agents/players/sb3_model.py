"""A Stable-Baselines3 model or policy as an agent, and so too a run whose network is a user's own."""

import hashlib
import random
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy

from yahtzee_agents.configuration.recipes import validated
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.plugins.hooks import Hooks
from yahtzee_agents.ppo.policies import load_weights, policy_arguments
from yahtzee_env.agent import learned_under
from yahtzee_env.agent.choosing import choose_by_logits
from yahtzee_env.agent.learned_under import Model
from yahtzee_env.agent.models import ModelAgent
from yahtzee_env.encoding.observation import Floats
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask, action_masks
from yahtzee_env.errors import Argument, InputError
from yahtzee_env.goals import Observation
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.simulation.arguments import Arguments


class StockAgent(ModelAgent):
    """An agent made of any Stable-Baselines3 model or policy.

    The model's own `predict` gives its most likely move. To sample, or to mask a model that learned without
    masks, this reads its logits, or a DQN's Q-values.
    """

    def __init__(self, model: Model, rules: Rules | None, seed: int | None = None) -> None:
        if not hasattr(model, "predict"):
            raise InputError(f"Expected a model with predict, not a {type(model).__name__}.")
        if rules is None and not learned_under.label_of(model):
            rules = learned_under.rules_of(model.action_space)
        super().__init__(model, rules, seed)
        if model.action_space != (ours := spaces.Discrete(self.rules.n_actions)):
            raise InputError(f"This model's actions are {model.action_space}, not {ours}.")
        self._doubts = learned_under.doubts(model)
        self._policy: Model = model.policy if hasattr(model, "policy") else model
        if hasattr(model, "num_timesteps"):
            own = learned_under.settings_of(getattr(model, "saved_fields", vars(model)))
            self.settings = own | {"policy": type(self._policy).__name__, "steps": model.num_timesteps}
        self.may_remember = isinstance(self._policy, RecurrentActorCriticPolicy)
        self.can_sample = not self._learned_q_values
        self.can_change_mask = True
        if not all(parameter.isfinite().all() for parameter in self._policy.parameters()):
            raise InputError("This model's weights hold NaN or infinity: its training diverged.")

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        if draws is None and self.learned_masked == (mask is not None):
            return super().choose(positions, mask, draws)
        return choose_by_logits(self._logits(positions, mask), mask, draws)

    def logits(self, positions: Positions, mask: Mask | None) -> Floats | None:
        with suppress(InputError):
            return self._logits(positions, mask) if self.can_sample and not self.may_remember else None
        return None

    @torch.no_grad()
    def critic_values(self, positions: Positions) -> Floats:
        if self.may_remember:
            raise InputError("This model remembers, so a position alone does not give its value.")
        if self._normalizer is None and getattr(self._model, "_last_original_obs", None) is not None:
            raise InputError("This model's values may be scaled by its VecNormalize. Load it with that.")
        if self._learned_q_values:
            legal = action_masks(self.rules, positions.states, distinct_holds=False)
            values = np.where(legal, self._logits(positions, None), -np.inf).max(axis=1)
        else:
            values = self._policy.predict_values(self._tensors(positions)).numpy(force=True)[:, 0]
        if self._normalizer is not None:
            values = self._normalizer.unnormalize_reward(values)
        return np.asarray(values / getattr(self._policy, "reward_scale", 1))

    def warnings(self) -> list[str]:
        return [*super().warnings(), *self._doubts]

    def weights_digest(self) -> bytes:
        arrays = [tensor.float().numpy(force=True) for tensor in self._policy.state_dict().values()]
        statistics = getattr(self._normalizer, "obs_rms", {})
        arrays += [s.mean for s in (statistics.values() if isinstance(statistics, dict) else [statistics])]
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()

    @property
    def _learned_q_values(self) -> bool:
        return hasattr(self._policy, "q_net") or hasattr(self._policy, "quantile_net")

    def _tensors(self, positions: Positions) -> Observation:
        self._policy.set_training_mode(False)
        return self._policy.obs_to_tensor(self.observations(positions))[0]

    @torch.no_grad()
    def _logits(self, positions: Positions, mask: Mask | None) -> Floats:
        seen = self._tensors(positions)
        if hasattr(self._policy, "q_net"):
            return np.asarray(self._policy.q_net(seen).numpy(force=True))
        if hasattr(self._policy, "quantile_net"):
            return np.asarray(self._policy.quantile_net(seen).mean(dim=1).numpy(force=True))
        if self.may_remember:
            return self._recurrent_logits(positions, seen)
        try:
            everything = np.ones((len(positions), self.rules.n_actions), bool)  # ours would work a mask out
            masks = {"action_masks": everything if mask is None else mask} if self.learned_masked else {}
            distribution = self._policy.get_distribution(seen, **masks)
        except (AttributeError, TypeError):
            raise InputError(
                "Cannot read this model's logits. Leave out ",
                Argument("sample", True),
                " and ",
                Argument("mask", True),
                ".",
            ) from None
        logits = (
            distribution.log_probs if hasattr(distribution, "log_probs") else distribution.distribution.logits
        )
        return np.asarray(logits.numpy(force=True))

    def _recurrent_logits(self, positions: Positions, seen: Observation) -> Floats:
        """The logits of a recurrent policy, whose memory moves on as it would in `predict`."""
        first, memory = self.recalled(positions)
        layers, _, width = self._policy.lstm_hidden_state_shape
        blank = np.zeros((2, layers, len(positions), width), np.float32)
        state = tuple(torch.tensor(part, device=self._policy.device) for part in memory or blank)
        starts = torch.tensor(first, dtype=torch.float32, device=self._policy.device)
        distribution, state = self._policy.get_distribution(seen, state, starts)
        self.remember(positions, tuple(part.numpy(force=True) for part in state))
        return np.asarray(distribution.distribution.logits.numpy(force=True))


class OwnNetworkAgent(StockAgent):
    """Plays the weights of a run whose network has no NumPy copy, since it comes from hooks.

    One that learned to win plays alone as the frozen policy that it was built on.
    """

    def __init__(self, weights: Weights, hooks: Hooks, rules: Rules | None, seed: int | None = None) -> None:
        config = validated(weights.header.config)
        arguments = policy_arguments(config, hooks)
        observations, actions = Arguments(Rules(config.rules), goal=config.goal).spaces()
        with _random_streams_kept(), hooks["policy"].guard() if "policy" in hooks else nullcontext():
            policy = arguments["policy"](observations, actions, lambda _: 0.0, **arguments["policy_kwargs"])
        load_weights(policy, weights.tensors)
        policy.reward_scale = config.reward_scale
        super().__init__(policy, rules, seed)
        self._doubts = []
        self.weights = weights
        self._alone = OwnNetworkAgent(weights.solitaire_part(), hooks, rules) if self.watches_rivals else None

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        return StockAgent.choose(self._player(positions), positions, mask, draws)

    def logits(self, positions: Positions, mask: Mask | None) -> Floats | None:
        return StockAgent.logits(self._player(positions), positions, mask)

    def critic_values(self, positions: Positions) -> Floats:
        return StockAgent.critic_values(self._alone or self, positions)

    def _player(self, positions: Positions) -> StockAgent:
        return self if positions.rivals else self._alone or self


@contextmanager
def _random_streams_kept() -> Iterator[None]:
    """Building a network draws random numbers, which must not change what a run or its caller draws next."""
    in_python, in_numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    with torch.random.fork_rng([]):
        yield
    random.setstate(in_python)
    np.random.set_state(in_numpy)  # noqa: NPY002
