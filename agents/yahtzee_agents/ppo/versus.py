"""Policies and buffers for `YahtzeeVersus-v0` and `YahtzeeTarget-v0`.

Winning is a faint, noisy signal, which would wear away what a solitaire policy knows. So that policy is
frozen, and two small networks learn only what the race against the rival changes. One corrects the frozen
actor's logits. The other turns the frozen critic's points into the outcome of the match.
A target is played as a rival who has finished.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from yahtzee_agents.network import versus_features
from yahtzee_agents.network.logit_layout import POINTS_A_UNIT, output_of_action
from yahtzee_agents.network.traits import roll_traits
from yahtzee_agents.ppo.body import Body
from yahtzee_agents.ppo.buffer import YahtzeeBuffer
from yahtzee_agents.ppo.distribution import LeanDistribution
from yahtzee_agents.ppo.heads import TraitHead
from yahtzee_agents.ppo.policy import YahtzeePolicy
from yahtzee_env.dice import KEEP_NONE
from yahtzee_env.encoding.observation import Floats, rolls_shown
from yahtzee_env.encoding.states import Mask
from yahtzee_env.simulation.match_observation import WITH_TARGET, MatchParts, rival_features

WIDTHS = [128, 128]
CURVES = (-0.4, 0.0, 0.4)  # the critic blends three S-curves of the margin, which start this far apart
SHIFT_SCALE = 0.2  # a shift of 0.01 is about a point, so shifts must learn gently
CHUNK = 512  # positions whose every roll is valued at once, so that they stay in the processor's cache


@dataclass(frozen=True)
class FrozenFeatures:
    """All that the frozen networks make of a batch of observations.

    Learning never changes these, so the buffer keeps them, and the policy takes them as observations.
    """

    own: Tensor  # the player's solitaire vector
    race_inputs: Tensor  # the two small networks' inputs
    margins: Tensor  # [position, roll]: the expected final lead, in units of its likely spread
    logits: Tensor  # the solitaire actor's

    @classmethod
    def concatenate(cls, batches: list[Self]) -> Self:
        return cls(*map(torch.cat, zip(*(vars(batch).values() for batch in batches), strict=True)))

    def __len__(self) -> int:
        return len(self.own)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(*(tensor[rows] for tensor in vars(self).values()))


class VersusPolicy(YahtzeePolicy):
    """A frozen `YahtzeePolicy`, with an actor and a critic for the race on top.

    `highest_score` is the highest under the rules, by which the observation divides the totals.
    """

    players = 2
    first_roll: Tensor  # the odds of each roll at the start of a turn
    mlp_extractor: Any

    def __init__(
        self, observation_space: spaces.Space[Any], *args: Any, highest_score: int, **kwargs: Any
    ) -> None:
        self.highest_score = highest_score
        super().__init__(observation_space, *args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.requires_grad_(False)
        race = self.layout.card.stop + versus_features.RACE_INPUTS
        actor_inputs = race + self.layout.size
        critic_inputs = race + self.layout.without_dice.stop
        self.mlp_extractor.race_policy = Body(actor_inputs, WIDTHS, gated=True)
        self.mlp_extractor.race_value = Body(critic_inputs, WIDTHS, gated=True)
        traits: Any = self.action_net.traits
        # One more output than the frozen actor has, which scales all the logits.
        self.race_action_net = TraitHead(WIDTHS[-1], nn.functional.pad(traits, (0, 0, 0, 1)))
        self.race_roll_net = TraitHead(WIDTHS[-1], torch.tensor(roll_traits(self.layout.dice.count)))
        self.race_curve_net = nn.Linear(WIDTHS[-1], 3 * len(CURVES))
        self.init_weights(self.race_curve_net, gain=0.01)
        first_roll = torch.tensor(self.layout.dice.odds[KEEP_NONE], dtype=torch.float32)
        self.register_buffer("first_roll", first_roll, persistent=False)
        learning = [parameter for parameter in self.parameters() if parameter.requires_grad]
        self.optimizer = self.optimizer_class(learning, lr=lr_schedule(1), **self.optimizer_kwargs)  # type: ignore[call-arg]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"highest_score": self.highest_score}

    def combined_weights(self) -> dict[str, Any]:
        """Adds the correction's head, and `to_come`: the frozen critic, averaged over a first roll."""
        base, offsets = self.value_net, self.roll_net
        return super().combined_weights() | {
            "race_action_net.weight": self.race_action_net.weight,
            "to_come.weight": POINTS_A_UNIT * (base.weight + self.first_roll @ offsets.weight),
            "to_come.bias": POINTS_A_UNIT * (base.bias + self.first_roll @ offsets.bias),
        }

    @torch.no_grad()
    def frozen_features(self, obs: Tensor | FrozenFeatures) -> FrozenFeatures:
        """Run the frozen networks on observations, unless that has been done already."""
        if isinstance(obs, FrozenFeatures):
            return obs
        return self._frozen_features(obs.float())

    def _frozen_features(self, obs: Tensor) -> FrozenFeatures:
        parts = MatchParts.of(self.layout, obs)
        rival = parts.rival_cards[:, 0]
        by_roll, ours, theirs = self._points_to_come(parts.own, rival)
        behind = ((parts.rival_totals[:, 0] - parts.total) * self.highest_score).round()
        need = behind + theirs * rival[:, self.layout.open_boxes].any(dim=1)
        race_inputs, spread = self._race_inputs_and_spread(parts.own, rival, need, ours)
        margins = (by_roll - need[:, None]) / spread[:, None]
        return FrozenFeatures(parts.own, race_inputs, margins, self._logits(parts.own))

    def _points_to_come(self, own: Tensor, rival: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The frozen critic's estimates: ours on each roll, and ours and the rival's on an average roll."""
        turn_start = rival.new_tensor(versus_features.turn_start(self.layout)).expand(len(rival), -1)
        both = torch.vstack([own[:, self.layout.without_dice], torch.hstack([rival, turn_start])])
        hidden, base = self._hidden_and_base(both)
        by_roll = POINTS_A_UNIT * (base[: len(own), None] + self.roll_net(hidden[: len(own)]))
        offset = hidden @ (self.first_roll @ self.roll_net.weight) + self.first_roll @ self.roll_net.bias
        ours, theirs = (POINTS_A_UNIT * (base + offset)).chunk(2)
        return by_roll, ours, theirs

    def _race_inputs_and_spread(self, *tensors: Tensor) -> tuple[Tensor, Tensor]:
        """The one step that goes through NumPy, so that the NumPy copy can share its code."""
        own, rival, need, to_come = (tensor.numpy(force=True) for tensor in tensors)
        race_inputs = versus_features.race_inputs(self.layout, own, rival, need, to_come)
        spread = versus_features.spread(self.layout, own, rival)
        return torch.as_tensor(race_inputs, device=self.device), torch.as_tensor(spread, device=self.device)

    def get_distribution(self, obs: Any, action_masks: Any = None) -> LeanDistribution:
        features = self.frozen_features(obs)
        outputs = self.race_action_net(self.mlp_extractor.race_policy(features.race_inputs, None))
        corrections = outputs.gather(1, self._lookup(output_of_action, features.own))
        log_sharpness = versus_features.FIRST_LOG_SHARPNESS + outputs[:, -1:].float()
        sharpness = log_sharpness.clamp(max=versus_features.LARGEST_LOG).exp()
        logits = (features.logits + versus_features.CORRECTION_SCALE * corrections) * sharpness
        return LeanDistribution(logits.shape[1]).proba_distribution(logits, action_masks)

    def values_and_averages(
        self, obs: Any, odds: Tensor | None = None, keeps: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        if odds is None or keeps is None:
            features = self.frozen_features(obs)
            return (self._values(features, self._rolls(features))[:, 0],)
        chunks = [self.frozen_features(obs[first : first + CHUNK]) for first in range(0, len(obs), CHUNK)]
        values = torch.cat([self._values(chunk) for chunk in chunks])
        rolls = torch.cat([self._rolls(chunk) for chunk in chunks])
        return values.gather(1, rolls)[:, 0], (values * odds.index_select(0, keeps)).sum(dim=1)

    def _rolls(self, features: FrozenFeatures) -> Tensor:
        """The roll that each position shows, as [position, 1]."""
        return self._lookup(rolls_shown, features.own)[:, None]

    def _values(self, features: FrozenFeatures, rolls: Tensor | None = None) -> Tensor:
        """The expected outcome in the learner's units, as [position, roll], for these rolls or for all."""
        dice_features = self.layout.size - self.layout.without_dice.stop
        hidden = self.mlp_extractor.race_value(features.race_inputs[:, :-dice_features], None).float()
        weights, slopes, shifts = self.race_curve_net(hidden)[:, :, None].chunk(3, dim=1)
        margins = features.margins
        by_roll = self.race_roll_net(hidden)
        if rolls is not None:
            margins = margins.gather(1, rolls)
            by_roll = by_roll.gather(1, rolls)
        shifts = SHIFT_SCALE * (shifts + by_roll[:, None]) + hidden.new_tensor(CURVES)[:, None]
        slopes = slopes.clamp(max=versus_features.LARGEST_LOG).exp()
        curves = (margins[:, None] * slopes + shifts).tanh()  # [position, curve, roll]
        outcomes: Tensor = (weights.softmax(dim=1) * curves).sum(dim=1)
        return outcomes * (versus_features.WIN_POINTS * self.reward_scale)


class TargetPolicy(VersusPolicy):
    """A frozen `YahtzeePolicy`, with an actor and a critic for reaching a target on top."""

    players = WITH_TARGET

    def __init__(self, *args: Any, **kwargs: Any) -> None:  # a `.zip` tells its policy by this method's name
        super().__init__(*args, **kwargs)

    def _frozen_features(self, obs: Tensor) -> FrozenFeatures:
        own = obs[:, :-1]
        needed = (obs[:, -1] * self.highest_score).round().numpy(force=True)
        rival, need = (
            torch.as_tensor(x, device=obs.device)
            for x in versus_features.target_as_rival(self.layout, needed)
        )
        hidden, base = self._hidden_and_base(own)
        by_roll = POINTS_A_UNIT * (base[:, None] + self.roll_net(hidden))
        race_inputs, spread = self._race_inputs_and_spread(own, rival, need, by_roll @ self.first_roll)
        return FrozenFeatures(
            own, race_inputs, (by_roll - need[:, None]) / spread[:, None], self._logits(own)
        )

    def _values(self, features: FrozenFeatures, rolls: Tensor | None = None) -> Tensor:
        """Missing the target is worth 0, where losing a match is worth minus a win."""
        return super()._values(features, rolls) + versus_features.WIN_POINTS * self.reward_scale


class FrozenBuffer(YahtzeeBuffer):
    """Keeps each step's `FrozenFeatures`, and gives those to the policy in place of the observations."""

    def reset(self) -> None:
        super().reset()
        self._features_by_step: list[FrozenFeatures] = []

    def policy_inputs(self, policy: Any, observations: Floats) -> FrozenFeatures:
        pieces = self._threads.by_piece(policy.frozen_features, self.to_torch(observations, copy=False))
        self._features_by_step.append(FrozenFeatures.concatenate(pieces))
        return self._features_by_step[-1]

    def _all_policy_inputs(self, policy: Any, last_observations: Floats) -> FrozenFeatures:
        self.policy_inputs(policy, last_observations)
        self._features = FrozenFeatures.concatenate(self._features_by_step)
        return self._features

    def _get_samples(self, batch_inds: Any, env: Any = None) -> Any:
        game, step = np.divmod(batch_inds, self.buffer_size)  # the base class lays its arrays out by game
        features: Any = self._features[step * self.n_envs + game]
        return super()._get_samples(batch_inds, env)._replace(observations=features)


class VersusBuffer(FrozenBuffer):
    """The step that fills a box also plays the rival's whole turn, whose luck says nothing of the move.

    With `average_rolls`, that luck is left out of the advantages too. The critic's targets stay as they are.
    """

    @torch.no_grad()
    def finish(self, policy: Any, last_observations: Floats, dones: Mask) -> None:
        super().finish(policy, last_observations, dones)
        if self.average_rolls:
            discounts = self._discounts(dones)
            luck = self._rival_luck(policy, last_observations, discounts)
            self.advantages = self.advantages - self._gae_sums(discounts * luck, discounts)

    def _rival_luck(self, policy: Any, last_observations: Floats, discounts: Floats) -> Floats:
        """How much the rival's turn changed the value after each step, which is 0 where it had none."""
        observations = self._all_observations(last_observations)
        before, after = observations[:-1], observations[1:]
        rival = rival_features(policy.layout)
        moved = (after[..., rival] != before[..., rival]).any(axis=2) & (discounts > 0)
        luck = np.zeros_like(self.advantages)
        if moved.any():
            if_rival_had_waited = after[moved]
            if_rival_had_waited[:, rival] = before[moved][:, rival]
            inputs = self.to_torch(if_rival_had_waited, copy=False)
            keeps = torch.full((len(inputs),), KEEP_NONE, device=self.device)
            _, averages = self._values_and_averages(policy, inputs, keeps)
            luck[moved] = self._next_values[moved] - averages.numpy(force=True)
        return luck
