"""A Stable-Baselines3 model or policy as an agent, and so too a run whose network is a user's own."""

import hashlib
import random
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any

import numpy as np
import torch
from gymnasium import spaces

from yahtzee_agents.configuration.recipes import validated
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.players import training_env
from yahtzee_agents.players.hooks import Hooks
from yahtzee_agents.players.learned import Origin, rules_to_play
from yahtzee_agents.ppo.policies import load_weights, policy_arguments
from yahtzee_env.agent.adapters import ModelAgent
from yahtzee_env.agent.base import choose_by_logits
from yahtzee_env.encoding.actions import action_layout
from yahtzee_env.encoding.observation import Floats
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask, action_masks
from yahtzee_env.errors import Argument, InputError
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.simulation.arguments import Arguments


class StockAgent(ModelAgent):
    """An agent made of any Stable-Baselines3 model or policy.

    The model's own `predict` gives its most likely move. To sample, or to mask a model that learned without
    masks, this reads its logits, or a DQN's Q-values.
    """

    _doubts: tuple[str, ...] = ()

    def __init__(self, model: Any, rules: Rules | None, seed: int | None = None) -> None:
        if not hasattr(model, "predict"):
            raise InputError(f"Expected a model with predict, not a {type(model).__name__}.")
        label = training_env.label_of(model)
        learned = training_env.likely_rules(label, getattr(model.action_space, "n", None))
        rules = rules_to_play(rules, learned) if label or rules is None else rules
        super().__init__(model, rules, seed)
        if model.action_space != (ours := spaces.Discrete(action_layout(rules).size)):
            raise InputError(f"This model's actions are {model.action_space}, not {ours}.")
        self.trained_under = learned if label else None
        self.target = self.trained_for = label.get("target", self.target)
        self.distinct_holds = label.get("distinct_holds", True)
        self._doubts = tuple(training_env.doubts(model, rules))
        self._policy = getattr(model, "policy", model)
        self.can_sample = not self._learned_q_values
        self.can_change_mask = True
        if not all(parameter.isfinite().all() for parameter in self._policy.parameters()):
            raise InputError("This model's weights hold NaN or infinity: its training diverged.")

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        if draws is None and (mask is None or self.learned_masked):
            return super().choose(positions, mask, draws)
        return choose_by_logits(self._logits(positions, mask), mask, draws)

    def logits(self, positions: Positions, mask: Mask | None) -> Floats | None:
        with suppress(InputError):
            return self._logits(positions, mask) if self.can_sample else None
        return None

    @torch.no_grad()
    def critic_values(self, positions: Positions) -> Floats:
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

    def users_object(self) -> None:
        """The weights say all that there is to say of such a model."""

    def weights_digest(self) -> bytes:
        arrays = [tensor.float().numpy(force=True) for tensor in self._policy.state_dict().values()]
        statistics = getattr(self._normalizer, "obs_rms", {})
        arrays += [s.mean for s in (statistics.values() if isinstance(statistics, dict) else [statistics])]
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()

    @property
    def _learned_q_values(self) -> bool:
        return hasattr(self._policy, "q_net") or hasattr(self._policy, "quantile_net")

    def _tensors(self, positions: Positions) -> Any:
        self._policy.set_training_mode(False)
        return self._policy.obs_to_tensor(self._observations(positions))[0]

    @torch.no_grad()
    def _logits(self, positions: Positions, mask: Mask | None) -> Floats:
        seen = self._tensors(positions)
        if hasattr(self._policy, "q_net"):
            return np.asarray(self._policy.q_net(seen).numpy(force=True))
        if hasattr(self._policy, "quantile_net"):
            return np.asarray(self._policy.quantile_net(seen).mean(dim=1).numpy(force=True))
        try:
            masks = {"action_masks": mask} if self.learned_masked else {}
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


class OwnNetworkAgent(StockAgent):
    """Plays the weights of a run whose network has no NumPy copy, since it comes from hooks."""

    def __init__(self, weights: Weights, hooks: Hooks, rules: Rules, seed: int | None = None) -> None:
        config = validated(weights.header.config)
        arguments = policy_arguments(config, hooks)
        observations, actions = Arguments(rules, "vector", True, "forfeit", None).spaces()
        with _random_streams_kept(), hooks["policy"].guard() if "policy" in hooks else nullcontext():
            policy = arguments["policy"](
                observations,
                actions,
                lambda remaining: 0.0,
                **arguments["policy_kwargs"],
            )
        load_weights(policy, weights.tensors)
        policy.reward_scale = config.reward_scale
        super().__init__(policy, rules, seed)
        self._doubts = ()
        self.trained_under = Rules(weights.header.rules)
        self.training_seed = config.seed
        self.origin = Origin.of(weights)


@contextmanager
def _random_streams_kept() -> Iterator[None]:
    """Building a network draws random numbers, which must not change what a run or its caller draws next."""
    in_python, in_numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    with torch.random.fork_rng([]):
        yield
    random.setstate(in_python)
    np.random.set_state(in_numpy)  # noqa: NPY002
