"""The policy that a config describes, and putting saved weights into it."""

import inspect
from collections.abc import Mapping
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import Tensor, nn

from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.network.tensor_files import Arrays
from yahtzee_agents.ppo.policy import YahtzeePolicy
from yahtzee_env.errors import InputError, quoted

BUILT_IN = {"yahtzee": YahtzeePolicy, "mlp": MaskableActorCriticPolicy}


def policy_arguments(config: Config, hooks: Mapping[str, Any]) -> dict[str, Any]:
    """`MaskablePPO`'s `policy` and `policy_kwargs`. `hooks` has a `Hook` for each key that names one."""
    kind = BUILT_IN.get(config.policy) or _own_policy(hooks["policy"])
    keywords: dict[str, Any] = {"net_arch": {"pi": config.actor_layers, "vf": config.critic_layers}}
    if issubclass(kind, YahtzeePolicy):
        keywords |= config.model_dump(include={"reward_scale", "gated", "table_width"})
        keywords |= {key: _CheckedMaker(hooks[key]) for key in ("actor", "critic") if key in hooks}
    elif config.actor or config.critic:
        raise InputError(
            "actor and critic replace the hidden layers of YahtzeePolicy, and of no other policy."
        )
    elif config.average_rolls:
        raise InputError(
            "average_rolls needs policy: yahtzee, or a subclass of it. Set average_rolls to false."
        )
    layers_are_set = (config.actor_layers, config.critic_layers) != (
        Config().actor_layers,
        Config().critic_layers,
    )
    if not (layers_are_set or "net_arch" in inspect.signature(kind).parameters):
        del keywords["net_arch"]  # the class may well give its own
    return {"policy": kind, "policy_kwargs": keywords}


def load_weights(policy: nn.Module, tensors: Arrays) -> None:
    """Put weights into a policy. Solitaire weights leave a `VersusPolicy`'s race networks as they are."""
    ours = policy.state_dict()
    is_solitaire = not any("race_" in name for name in tensors)
    kept = {name for name in ours if is_solitaire and "race_" in name}
    try:
        policy.load_state_dict(
            {name: ours[name] if name in kept else torch.tensor(tensors[name]) for name in ours}
        )
    except (KeyError, RuntimeError):
        raise InputError("These weights are damaged: their layers are not those of their config.") from None


def _own_policy(hook: Any) -> Any:
    if not (isinstance(hook.thing, type) and issubclass(hook.thing, MaskableActorCriticPolicy)):
        raise hook.fault("must be a subclass of sb3-contrib's MaskableActorCriticPolicy")
    return hook.thing


class _CheckedMaker:
    """Makes a hook's module, with a check on each of its outputs."""

    def __init__(self, hook: Any) -> None:
        self._hook = hook

    def __reduce__(self) -> tuple[Any, ...]:
        """A saved model holds the user's own callable, and nothing of this class."""
        return next, (iter([self._hook.thing]),)

    def __call__(self, inputs: int) -> nn.Module:
        hook = self._hook
        if isinstance(hook.thing, nn.Module):
            raise hook.fault("must be a class or a function that makes a module, not a module itself")
        module = hook(inputs)
        if not isinstance(module, nn.Module):
            raise hook.fault(f"must return a torch module, not {quoted(module)}")
        forward = module.forward

        def checked_forward(features: Tensor) -> Tensor:
            with hook.guard():
                hidden = forward(features)
            got = list(hidden.shape) if isinstance(hidden, Tensor) else f"a {type(hidden).__name__}"
            if not (isinstance(got, list) and len(got) == 2 and got[0] == len(features) and got[1]):
                raise hook.fault(
                    f"must map {list(features.shape)} to [{len(features)}, width], not {got}", forward
                )
            if hidden.dtype != features.dtype:
                raise hook.fault(f"must give {features.dtype}, not {hidden.dtype}", forward)
            if not hidden.isfinite().all():
                raise hook.fault("gave NaN or infinity", forward)
            return hidden  # type: ignore[no-any-return]

        module.forward = checked_forward
        return module
