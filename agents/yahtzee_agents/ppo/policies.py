"""The policy that a config describes, and putting saved weights into it."""

import inspect
from collections.abc import Mapping

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import nn

from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.plugins.hooks import Hook, Hooks
from yahtzee_agents.ppo.masks import MlpPolicy
from yahtzee_agents.ppo.policy import YahtzeePolicy
from yahtzee_agents.ppo.target_policy import TargetPolicy
from yahtzee_agents.ppo.versus_policy import VersusPolicy
from yahtzee_env.encoding.arrays import Array
from yahtzee_env.encoding.tables import highest_score
from yahtzee_env.errors import InputError
from yahtzee_env.migrations import Fields
from yahtzee_env.rules import Rules

BUILT_IN = {"yahtzee": YahtzeePolicy, "mlp": MlpPolicy, "versus": VersusPolicy, "target": TargetPolicy}


def policy_arguments(config: Config, hooks: Hooks) -> Fields:
    """`MaskablePPO`'s `policy` and `policy_kwargs`."""
    kind = BUILT_IN.get(config.policy_kind) or _own_policy(hooks["policy"])
    keywords: Fields = {"net_arch": {"pi": config.actor_layers, "vf": config.critic_layers}}
    if issubclass(kind, VersusPolicy):
        keywords["highest_score"] = highest_score(Rules(config.rules))
    if issubclass(kind, YahtzeePolicy):
        keywords |= config.model_dump(include={"reward_scale", "gated", "table_width"})
        keywords |= {key: hooks[key].thing for key in ("actor", "critic") if key in hooks}
    elif config.actor or config.critic:
        raise InputError(
            "actor and critic replace the hidden layers of YahtzeePolicy, and of no other policy."
        )
    elif config.average_rolls:
        raise InputError(
            "average_rolls needs policy: yahtzee, or a subclass of it. Set average_rolls to false."
        )
    layers_are_set = keywords["net_arch"] != {"pi": Config().actor_layers, "vf": Config().critic_layers}
    if not (layers_are_set or kind in BUILT_IN.values() or "net_arch" in inspect.signature(kind).parameters):
        del keywords["net_arch"]  # the class may well give its own
    return {"policy": kind, "policy_kwargs": keywords}


def load_weights(policy: nn.Module, tensors: Mapping[str, Array]) -> None:
    """Put weights into a policy. Solitaire weights leave a `VersusPolicy`'s race networks as they are."""
    ours = policy.state_dict()
    is_solitaire = not any("race_" in name for name in tensors)
    kept = {name for name in ours if is_solitaire and "race_" in name}
    try:
        policy.load_state_dict(
            {name: ours[name] if name in kept else torch.tensor(tensors[name]) for name in ours}
        )
    except (KeyError, RuntimeError):
        raise InputError(
            "These weights have other layers than the config. They are damaged, or start_from has changed."
        ) from None


def _own_policy(hook: Hook) -> type[MaskableActorCriticPolicy]:
    if not (isinstance(hook.thing, type) and issubclass(hook.thing, MaskableActorCriticPolicy)):
        raise hook.fault("must be a subclass of sb3-contrib's MaskableActorCriticPolicy")
    return hook.thing
