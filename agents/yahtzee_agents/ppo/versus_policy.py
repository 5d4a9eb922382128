"""The policy for `YahtzeeVersus-v0`.

Winning is a faint, noisy signal, which would wear away what a solitaire policy knows. So that policy is
frozen, and two small networks learn only what the race against the rival changes. One corrects the frozen
actor's logits. The other turns the frozen critic's points into the outcome of the match.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from yahtzee_agents.network import versus_features
from yahtzee_agents.network.logit_layout import POINTS_A_UNIT, embedding_rows
from yahtzee_agents.network.traits import roll_traits
from yahtzee_agents.ppo.body import Body
from yahtzee_agents.ppo.heads import TraitHead
from yahtzee_agents.ppo.policy import Inputs, YahtzeePolicy
from yahtzee_env.dice import KEEP_NONE
from yahtzee_env.encoding.arrays import beside, lookup
from yahtzee_env.encoding.match import MatchParts
from yahtzee_env.goals import Goal, Win
from yahtzee_env.migrations import Fields

WIDTHS = [128, 128]
# The critic blends three S-curves of the margin, which start this far apart.
CURVES = np.array([-0.4, 0.0, 0.4])
SHIFT_SCALE = 0.2  # a shift of 0.01 is about a point, so shifts must learn gently


class FrozenFeatures(NamedTuple):
    """All that the frozen networks make of a batch of observations, which learning never changes."""

    race_inputs: Tensor  # the two small networks' inputs
    margins: Tensor  # [position, roll]: the expected final lead, in units of its likely spread
    logits: Tensor  # the solitaire actor's
    rolls: Tensor  # this and the next are as in `Features`
    outputs: Tensor


class VersusPolicy(YahtzeePolicy):
    """A frozen `YahtzeePolicy`, with an actor and a critic for the race on top.

    `highest_score` is the highest under the rules, by which the observation divides the totals.
    """

    goal: Goal = Win()
    first_roll: Tensor  # the odds of each roll at the start of a turn
    mlp_extractor: Any

    def __init__(self, *args: Any, highest_score: int, **kwargs: Any) -> None:
        self.highest_score = highest_score
        super().__init__(*args, **kwargs)

    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.requires_grad_(False)
        race = self.layout.card.stop + versus_features.RACE_INPUTS
        actor_inputs = race + self.layout.size
        critic_inputs = race + self.layout.without_dice.stop
        self.mlp_extractor.race_policy = Body(actor_inputs, WIDTHS, gated=True)
        self.mlp_extractor.race_value = Body(critic_inputs, WIDTHS, gated=True)
        traits = self.action_net.traits
        # One more output than the frozen actor has, which scales all the logits.
        self.race_action_net = TraitHead(WIDTHS[-1], nn.functional.pad(traits, (0, 0, 0, 1)))
        self.race_roll_net = TraitHead(WIDTHS[-1], torch.tensor(roll_traits(self.layout.dice.count)))
        self.race_curve_net = nn.Linear(WIDTHS[-1], 3 * len(CURVES))
        self.init_weights(self.race_curve_net, gain=0.01)
        first_roll = torch.tensor(self.layout.dice.odds[KEEP_NONE], dtype=torch.float32)
        self.register_buffer("first_roll", first_roll, persistent=False)
        self._plan_optimizer(lr_schedule)

    def _get_constructor_parameters(self) -> Fields:
        return super()._get_constructor_parameters() | {"highest_score": self.highest_score}

    def combined_weights(self) -> dict[str, Tensor]:
        """Adds the correction's head, and `to_come`: the frozen critic, averaged over a first roll."""
        weight, bias = (POINTS_A_UNIT * self.first_roll[None] @ part for part in self._head_by_roll())
        return super().combined_weights() | {
            "race_action_net.weight": self.race_action_net.weight,
            "to_come.weight": weight,
            "to_come.bias": bias,
        }

    @torch.no_grad()
    def _features(self, vectors: Tensor) -> FrozenFeatures:
        own = super()._features(vectors[:, : self.layout.size])
        hidden, guess = self._hidden_and_guess(own.vectors, own.rows)
        by_roll = POINTS_A_UNIT * (guess[:, None] + nn.functional.linear(hidden, *self._head_by_roll()))
        rival, need = self._rival_and_need(vectors)
        race_inputs = versus_features.race_inputs(
            self.layout, own.vectors, rival, need, by_roll @ self.first_roll
        )
        margins = (by_roll - need[:, None]) / versus_features.spread(self.layout, own.vectors, rival)[:, None]
        return FrozenFeatures(race_inputs, margins, self._logits(own), own.rolls, own.outputs)

    def _rival_and_need(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """The rival's card, and the points that would bring the player level with its likely total."""
        parts = MatchParts.of(self.layout, vectors)
        rival = parts.rival_cards[:, 0]
        turn_start = rival.new_tensor(versus_features.turn_start(self.layout)).expand(len(rival), -1)
        without_dice = torch.hstack([rival, turn_start])
        hidden, guess = self._hidden_and_guess(without_dice, embedding_rows(self.layout, without_dice))
        weight, bias = (self.first_roll @ part for part in self._head_by_roll())
        to_come = (
            POINTS_A_UNIT * (guess + hidden @ weight + bias) * rival[:, self.layout.open_boxes].any(dim=1)
        )
        behind = ((parts.rival_totals[:, 0] - parts.total) * self.highest_score).round()
        return rival, behind + to_come

    def _action_logits(self, features: FrozenFeatures) -> Tensor:
        outputs = self.race_action_net(self.mlp_extractor.race_policy(features.race_inputs, None))
        corrections = outputs.gather(1, features.outputs)
        log_sharpness = versus_features.FIRST_LOG_SHARPNESS + outputs[:, -1:].float()
        sharpness = log_sharpness.clamp(max=versus_features.LARGEST_LOG).exp()
        logits: Tensor = (features.logits + versus_features.CORRECTION_SCALE * corrections) * sharpness
        return logits

    def values_and_averages(self, obs: Inputs, keeps: Tensor | None = None) -> tuple[Tensor, ...]:
        features = self.features(obs)
        rolls = features.rolls[:, None]
        if keeps is None:
            return (self._values(features, rolls)[:, 0],)
        values = self._values(features)
        return values.gather(1, rolls)[:, 0], (values * lookup(self.layout.dice.odds, keeps)).sum(dim=1)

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
        shifts = SHIFT_SCALE * (shifts + by_roll[:, None]) + beside(CURVES, hidden)[:, None]
        slopes = slopes.clamp(max=versus_features.LARGEST_LOG).exp()
        curves = (margins[:, None] * slopes + shifts).tanh()  # [position, curve, roll]
        outcomes: Tensor = (weights.softmax(dim=1) * curves).sum(dim=1)
        return outcomes * (versus_features.WIN_POINTS * self.reward_scale)
