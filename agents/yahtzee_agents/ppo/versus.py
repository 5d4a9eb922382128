"""A policy and a buffer for `YahtzeeVersus-v0`.

Winning is a faint, noisy signal, which would wear away what a solitaire policy knows. So that policy is
frozen, and two small networks learn only what the race changes: a correction to its logits, and the way
from its critic's points to an outcome.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from yahtzee_agents import rivalry
from yahtzee_agents.outputs import output_of_action
from yahtzee_agents.ppo.body import Body
from yahtzee_agents.ppo.buffer import YahtzeeBuffer
from yahtzee_agents.ppo.distribution import LeanDistribution
from yahtzee_agents.ppo.heads import TRAITS, TraitHead
from yahtzee_agents.ppo.policy import POINTS_A_UNIT, YahtzeePolicy
from yahtzee_env.dice import FIRST_ROLL, KEEP_NONE, N_HOLDS, N_ROLLS, ODDS
from yahtzee_env.match_observation import vector_size
from yahtzee_env.observation import Floats, rolls_shown
from yahtzee_env.states import Mask

WIDTHS = [128, 128]
CURVES = (-0.4, 0.0, 0.4)  # the critic blends three S-curves of the margin, which start this far apart
SHIFT_SCALE = 0.2  # a shift of 0.01 is about a point, so shifts must learn gently
CHUNK = 512  # positions whose every roll is valued at once, so that they stay in the cache


class Digest(NamedTuple):
    """An observation, and all that the frozen networks have to say of it."""

    observation: Tensor
    inputs: Tensor
    margins: Tensor  # [position, roll]: the expected final lead, in units of the spread
    logits: Tensor


class VersusPolicy(YahtzeePolicy):
    """`highest_score` is the rules', by which the observation divides the totals."""

    players = 2
    first_roll: Tensor
    mlp_extractor: Any

    def __init__(
        self, observation_space: spaces.Space[Any], *args: Any, highest_score: int, **kwargs: Any
    ) -> None:
        self.highest_score = highest_score
        super().__init__(observation_space, *args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.requires_grad_(False)
        at = self.layout
        shared = at.card.stop + rivalry.RACE_INPUTS
        self.mlp_extractor.race_policy = Body(shared + at.size, WIDTHS, gated=True, table_width=0)
        self.mlp_extractor.race_value = Body(shared + at.faces.start, WIDTHS, gated=True, table_width=0)
        self.widths = [vector_size(at, 2), shared + at.size, N_ROLLS, N_HOLDS + self.n_boxes]  # of a digest
        traits: Any = self.action_net.traits
        self.race_action_net = TraitHead(
            WIDTHS[-1], nn.functional.pad(traits, (0, 0, 0, 1))
        )  # and the softness
        self.race_roll_net = TraitHead(WIDTHS[-1], TRAITS[FIRST_ROLL:])
        self.race_curve_net = nn.Linear(WIDTHS[-1], 3 * len(CURVES))
        self.init_weights(self.race_curve_net, gain=0.01)
        self.register_buffer(
            "first_roll", torch.tensor(ODDS[KEEP_NONE], dtype=torch.float32), persistent=False
        )
        learning = [parameter for parameter in self.parameters() if parameter.requires_grad]
        self.optimizer = self.optimizer_class(learning, lr=lr_schedule(1), **self.optimizer_kwargs)  # type: ignore[call-arg]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"highest_score": self.highest_score}

    def for_playing(self) -> dict[str, Tensor]:
        """The combined weights of the heads that the NumPy twin needs."""
        level, offsets = self.value_net, self.roll_net
        return {
            "race_action_net.weight": self.race_action_net.weight,
            "to_come.weight": POINTS_A_UNIT * (level.weight + self.first_roll @ offsets.weight),
            "to_come.bias": POINTS_A_UNIT * (level.bias + self.first_roll @ offsets.bias),
        }

    def get_distribution(self, obs: Any, action_masks: Any = None) -> LeanDistribution:
        seen = self.digest(obs)
        outputs = self.race_action_net(self.mlp_extractor.race_policy(seen.inputs, None))
        corrections = outputs.gather(1, self._lookup(output_of_action, seen.observation))
        logits = (seen.logits + rivalry.CORRECTION_SCALE * corrections) * (
            rivalry.FIRST_SOFTNESS + outputs[:, -1:]
        ).exp()
        return LeanDistribution(logits.shape[1]).proba_distribution(logits, action_masks)

    def values_and_averages(
        self, obs: Tensor, odds: Tensor | None = None, rows: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        rolls = self._lookup(rolls_shown, obs)[:, None]
        if odds is None or rows is None:
            return (self._values(self.digest(obs), rolls)[:, 0],)
        values = torch.cat([self._values(self.digest(part)) for part in torch.split(obs, CHUNK)])
        return values.gather(1, rolls)[:, 0], (values * odds.index_select(0, rows)).sum(dim=1)

    def _values(self, race: Digest, rolls: Tensor | None = None) -> Tensor:
        """[position, roll], for these rolls or for all."""
        blind = race.inputs[:, : self.layout.faces.start - self.layout.size]
        hidden = self.mlp_extractor.race_value(blind, None)
        weights, slopes, shifts = self.race_curve_net(hidden)[:, :, None].chunk(3, dim=1)
        margins, by_roll = race.margins, self.race_roll_net(hidden)
        if rolls is not None:
            margins, by_roll = margins.gather(1, rolls), by_roll.gather(1, rolls)
        shifts = SHIFT_SCALE * (shifts + by_roll[:, None]) + hidden.new_tensor(CURVES)[:, None]
        outcomes: Tensor = (weights.softmax(dim=1) * (margins[:, None] * slopes.exp() + shifts).tanh()).sum(
            dim=1
        )
        return outcomes * (rivalry.WIN_POINTS * self.reward_scale)

    @torch.no_grad()
    def digest(self, obs: Tensor) -> Digest:
        """It also takes digests, joined into rows, which is how the buffer saves working them out again."""
        if obs.shape[1] == sum(self.widths):
            return Digest(*torch.split(obs, self.widths, dim=1))
        at, seen = self.layout, obs.float().numpy(force=True)
        own, total, rival, rival_total = (
            seen[:, : at.size],
            seen[:, at.size],
            seen[:, at.size + 2 : -1],
            seen[:, -1],
        )
        blind = np.vstack([own[:, : at.faces.start], rivalry.at_turn_start(rival)])
        hidden, level = self._hidden_and_level(torch.as_tensor(blind, device=obs.device))
        by_roll = POINTS_A_UNIT * (level[: len(own), None] + self.roll_net(hidden[: len(own)]))
        offset = hidden @ (self.first_roll @ self.roll_net.weight) + self.first_roll @ self.roll_net.bias
        ours, theirs = np.split((POINTS_A_UNIT * (level + offset)).numpy(force=True), 2)
        need = np.rint((rival_total - total) * self.highest_score) + theirs * rival[:, at.open_boxes].any(
            axis=1
        )
        inputs, need, spread = (
            torch.as_tensor(array, device=obs.device)
            for array in (
                rivalry.race_inputs(at, own, rival, need, ours),
                need,
                rivalry.spread(at, own, rival),
            )
        )
        margins = (by_roll - need[:, None]) / spread[:, None]
        return Digest(obs.float(), inputs, margins, self._logits(obs[:, : at.size].float()))


class VersusBuffer(YahtzeeBuffer):
    """With `average_rolls`, the luck of the rival's turn is left out of the advantages too.

    A filled box is valued beside the rival's card as it was. The critic's targets stay as they are.
    """

    def reset_for(self, policy: Any) -> None:
        self.obs_shape = (sum(policy.widths),)
        self.reset()

    def prepared(self, policy: Any, observations: Floats) -> Floats:
        return torch.hstack(policy.digest(self.to_torch(observations, copy=False))).numpy(force=True)

    @torch.no_grad()
    def finish(self, policy: Any, last_observations: Floats, dones: Mask) -> None:
        super().finish(policy, self.prepared(policy, last_observations), dones)
        rival, discounts = slice(policy.layout.size + 2, None), self._discounts(dones)
        seen = np.concatenate([self.observations[..., : policy.widths[0]], last_observations[None]])
        moved = (seen[1:, :, rival] != seen[:-1, :, rival]).any(axis=2) & (discounts > 0)
        if not (self.average_rolls and moved.any()):
            return
        before = seen[1:][moved]
        before[:, rival] = seen[:-1][moved][:, rival]
        keeps = torch.full((len(before),), KEEP_NONE, device=self.device)
        luck = np.zeros_like(self.advantages)
        _, averages = policy.values_and_averages(self.to_torch(before, copy=False), self._odds, keeps)
        luck[moved] = self._following[moved] - averages.numpy(force=True)
        self.advantages = self.advantages - self._summed(discounts * luck, discounts)
