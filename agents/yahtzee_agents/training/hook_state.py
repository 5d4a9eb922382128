"""The state that a run's hooks have built up, for its checkpoints.

The hooks that are called in play are pickled whole, with the variables that they use. So are the attributes
of a user's modules, and the learner's settings, which a callback may change. Loading this runs code.
"""

import random
from typing import Any

import numpy as np
from torch import nn

from yahtzee_agents.configuration.settings import NETWORK_HOOKS
from yahtzee_agents.network.tensor_files import Arrays
from yahtzee_agents.players.fingerprint import is_users_object, reachable_digest
from yahtzee_agents.players.hooks import Hooks
from yahtzee_agents.players.pickling import pickled, unpickled
from yahtzee_agents.ppo.algorithm import YahtzeePPO

NAME = "hooks"  # of its array in a checkpoint
_MADE_ANEW = {*vars(nn.Module()), "forward", "start_time", "action_dist", "own_bodies", "_flat_weight_refs"}


class HookState:
    """Saves and restores the hooks of one learner."""

    def __init__(self, hooks: Hooks, model: YahtzeePPO) -> None:
        self._hooks = hooks
        self._model = model
        self.callback_locals: dict[str, Any] = {"self": model, "total_timesteps": model.config.total_steps}
        self._unsaved = ""
        self.problem = ""  # why the latest state could not be saved or restored, if so

    def watch(self) -> None:
        """Note what is not saved, so that a change in it can be told. Call this once the network is made."""
        self._unsaved = self._unsaved_state()

    def arrays(self) -> Arrays:
        """The state, or nothing if it cannot all be saved."""
        if not self._hooks:
            return {}
        if self._unsaved != self._unsaved_state():
            self.problem = "a variable that the network's code uses has changed"
            return {}
        if late := [name for hook in self._hooks.values() if hook.code for name in hook.code.imported_late]:
            self.problem = f"{late[0]} is imported inside a function"
            return {}
        state = {
            "things": {key: hook.thing for key, hook in self._hooks.items() if key not in NETWORK_HOOKS},
            "attributes": {name: _attributes(part) for name, part in self._parts().items()},
            "optimizer": [_settings_of(group) for group in self._model.policy.optimizer.param_groups],
            "learning": [parameter.requires_grad for parameter in self._model.policy.parameters()],
            "random": (random.getstate(), np.random.get_state()),  # noqa: NPY002
        }
        try:
            return {NAME: np.frombuffer(pickled(state, self._run_objects()), np.uint8)}
        except Exception as error:
            self.problem = f"{type(error).__name__}: {error}"
            return {}

    def restore(self, arrays: Arrays) -> bool:
        """Take up a checkpoint's state. Returns whether there was one that could be loaded."""
        if not self._hooks:
            return True
        try:
            state = unpickled(arrays[NAME].tobytes(), self._run_objects())
        except Exception as error:
            self.problem = f"{type(error).__name__}: {error}" if NAME in arrays else "it was not saved"
            return False
        for key, thing in state["things"].items():
            self._hooks[key].thing = thing
        for name, part in self._parts().items():
            vars(part).update(state["attributes"].get(name, {}))
        for group, settings in zip(
            self._model.policy.optimizer.param_groups, state["optimizer"], strict=True
        ):
            group.update(settings)
        for parameter, learning in zip(self._model.policy.parameters(), state["learning"], strict=True):
            parameter.requires_grad_(learning)
        random.setstate(state["random"][0])
        np.random.set_state(state["random"][1])  # noqa: NPY002
        return True

    def _unsaved_state(self) -> str:
        """A resumed run makes its network from the hook's code afresh, with that code's first variables."""
        return reachable_digest([hook.thing for key, hook in self._hooks.items() if key in NETWORK_HOOKS])

    def _parts(self) -> dict[str, Any]:
        """The objects whose attributes a network or a callback may have changed."""
        model = self._model
        return {"model": model, "buffer": model.rollout_buffer} | dict(
            model.policy.named_modules(prefix="policy")
        )

    def _run_objects(self) -> dict[str, Any]:
        """What a callback may refer to, and a resumed run makes anew."""
        model = self._model
        return {
            **self._parts(),
            **dict(model.policy.named_parameters(prefix="policy")),
            "optimizer": model.policy.optimizer,
            "games": model.env,
            "logger": model.logger,
            "locals": self.callback_locals,
        }


def _attributes(part: Any) -> dict[str, Any]:
    """All that a user's module has added to itself, and of anything else, its numbers and PPO's clipping."""
    is_own = isinstance(part, nn.Module) and is_users_object(part)
    return {
        name: value
        for name, value in vars(part).items()
        if name not in _MADE_ANEW
        and (is_own or isinstance(value, int | float) or name.startswith("clip_range"))
    }


def _settings_of(group: dict[str, Any]) -> dict[str, Any]:
    """An optimizer group's settings, but for the rate, which the run sets."""
    return {name: value for name, value in group.items() if name not in ("params", "lr")}
