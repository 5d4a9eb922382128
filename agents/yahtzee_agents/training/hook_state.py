"""The state that a run's hooks have built up, for its checkpoints. Loading it runs code.

It is one pickle: of the hooks that are called in play, and of the learner's settings, which they may change.
"""

import random
from typing import cast

import numpy as np

from yahtzee_agents.configuration.settings import NETWORK_HOOKS
from yahtzee_agents.plugins.hooks import Hooks
from yahtzee_agents.plugins.pickling import pickled, unpickled
from yahtzee_agents.ppo.algorithm import YahtzeePPO
from yahtzee_agents.storage import Arrays
from yahtzee_env.migrations import Fields

NAME = "hooks"  # of its array in a checkpoint


class HookState:
    """Saves and restores the hooks of one learner. Either raises whatever pickling does."""

    def __init__(self, hooks: Hooks, model: YahtzeePPO) -> None:
        self._hooks = hooks
        self._model = model
        self.callback_locals = {"self": model, "total_timesteps": model.config.total_steps}
        modules = dict(model.policy.named_modules(prefix="policy"))
        self._parts = {"model": model, "buffer": model.rollout_buffer} | modules

    def arrays(self) -> Arrays:
        policy = self._model.policy
        state = {
            "things": {key: hook.thing for key, hook in self._hooks.items() if key not in NETWORK_HOOKS},
            "attributes": {name: _attributes(name, part) for name, part in self._parts.items()},
            "optimizer": [_settings_in(group) for group in policy.optimizer.param_groups],
            "learning": [parameter.requires_grad for parameter in policy.parameters()],
            "random": (random.getstate(), np.random.get_state()),  # noqa: NPY002
        }
        return {NAME: np.frombuffer(pickled(state, self._run_objects()), np.uint8)}

    def restore(self, arrays: Arrays) -> None:
        if NAME not in arrays:
            raise LookupError("it was not saved")
        policy = self._model.policy
        state = cast(Fields, unpickled(arrays[NAME].tobytes(), self._run_objects()))
        for key, thing in state["things"].items():
            self._hooks[key].thing = thing
        for name, part in self._parts.items():
            vars(part).update(state["attributes"].get(name, {}))
        for group, settings in zip(policy.optimizer.param_groups, state["optimizer"], strict=True):
            group.update(settings)
        for parameter, learning in zip(policy.parameters(), state["learning"], strict=True):
            parameter.requires_grad_(learning)
        random.setstate(state["random"][0])
        np.random.set_state(state["random"][1])  # noqa: NPY002

    def _run_objects(self) -> dict[str, object]:
        """What a callback may refer to, and a resumed run makes anew."""
        model = self._model
        return {
            **self._parts,
            **dict(model.policy.named_parameters(prefix="policy")),
            **{f"class of {name}": type(part) for name, part in self._parts.items()},
            "optimizer": model.policy.optimizer,
            "games": model.env,
            "logger": model.logger,
            "locals": self.callback_locals,
        }


def _attributes(name: str, part: object) -> Fields:
    """The public attributes of a module in a user's actor or critic, or the settings of another part."""
    if "module" in name.split("."):
        return {name: value for name, value in vars(part).items() if not name.startswith("_")}
    return _settings_in(vars(part))


def _settings_in(fields: Fields) -> Fields:
    """The plain numbers among these fields, and PPO's clipping schedules."""
    return {
        name: value
        for name, value in fields.items()
        if isinstance(value, int | float) or name.startswith("clip_range") or name == "betas"
    }
