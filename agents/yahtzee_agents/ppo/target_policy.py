"""The policy for `YahtzeeTarget-v0`. It plays a target as a rival who has finished."""

from torch import Tensor

from yahtzee_agents.network import versus_features
from yahtzee_agents.ppo.versus_policy import FrozenFeatures, VersusPolicy
from yahtzee_env.goals import DEFAULT_TARGET, Target


class TargetPolicy(VersusPolicy):
    """A frozen `YahtzeePolicy`, with an actor and a critic for reaching a target on top."""

    goal = Target(DEFAULT_TARGET)

    def _rival_and_need(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        return versus_features.target_as_rival(self.layout, (vectors[:, -1] * self.highest_score).round())

    def _values(self, features: FrozenFeatures, rolls: Tensor | None = None) -> Tensor:
        """Missing the target is worth 0, where losing a match is worth minus a win."""
        return super()._values(features, rolls) + versus_features.WIN_POINTS * self.reward_scale
