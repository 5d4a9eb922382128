"""The mask that observations imply, for callers that give none, such as the plain `evaluate_policy`."""

from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor

from yahtzee_env.agent.learned_under import rules_of
from yahtzee_env.encoding.arrays import Array
from yahtzee_env.encoding.observation import encoder
from yahtzee_env.encoding.states import Mask, action_masks
from yahtzee_env.goals import Space
from yahtzee_env.simulation.arguments import LABEL


def masks_shown(actions: Space, vectors: Tensor) -> Mask:
    """The masks that the environment with this action space gives beside these observations."""
    rules = rules_of(actions)
    states = encoder(rules).decode(vectors.numpy(force=True))
    masks: Mask = action_masks(rules, states, getattr(actions, LABEL, {}).get("distinct_holds", True))
    return masks


class MlpPolicy(MaskableActorCriticPolicy):
    """sb3-contrib's own policy, but given no mask, it works the mask out."""

    def get_distribution(self, obs: Array, action_masks: Array = None) -> MaskableDistribution:
        masks = masks_shown(self.action_space, obs) if action_masks is None else action_masks
        return super().get_distribution(obs, masks)
