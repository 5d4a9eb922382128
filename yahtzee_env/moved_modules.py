"""The old names of modules that have moved, so that pickles from a released version still load.

A pickle names each class by its module, and holds each object's attributes by name. So the classes in
these modules must also keep their own names and those of their attributes. The samples in `tests/data`
check both.
"""

import importlib
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

MOVED = {
    "yahtzee_env.adapters": "yahtzee_env.agent.adapters",
    "yahtzee_env.arguments": "yahtzee_env.simulation.arguments",
    "yahtzee_env.base_agent": "yahtzee_env.agent.base",
    "yahtzee_env.batch": "yahtzee_env.simulation.batch",
    "yahtzee_env.kernels.games": "yahtzee_env.simulation.kernel",
    "yahtzee_env.observation": "yahtzee_env.encoding.observation",
    "yahtzee_env.states": "yahtzee_env.encoding.states",
    "yahtzee_agents.baselines": "yahtzee_agents.players.solver_agents",
    "yahtzee_agents.learned": "yahtzee_agents.players.learned",
    "yahtzee_agents.networks": "yahtzee_agents.network.numpy_network",
    "yahtzee_agents.ppo.models": "yahtzee_agents.players.sb3_model",
    "yahtzee_agents.to_win": "yahtzee_agents.players.solver_agents",
}


class MovedModules(MetaPathFinder, Loader):
    """Answers the import of an old name with the module in its new place."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(MOVED[module.__name__])
