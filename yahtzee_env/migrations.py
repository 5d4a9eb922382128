"""All that opens the pickles of released versions. `tests/data` has a sample of each kind.

A pickle names each class by its module, and holds each object's attributes by name. So a module that has
moved needs a line in `MOVED`, and a class whose attributes have changed needs a function in `UPGRADES`.
"""

from collections.abc import Callable
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from yahtzee_env.errors import require_known_format
from yahtzee_env.goals import OBSERVED, POINTS, Win, goal_of

Fields = dict[str, Any]  # an object's attributes or arguments, by name

ENVIRONMENT_FORMAT = 2  # format 1 was an environment's attributes, as they happened to be
MOVED = {  # each old module, with the modules that hold its classes now
    "yahtzee_env.adapters": ["yahtzee_env.agent.adapters"],
    "yahtzee_env.arguments": ["yahtzee_env.simulation.arguments"],
    "yahtzee_env.base_agent": ["yahtzee_env.agent.base"],
    "yahtzee_env.batch": ["yahtzee_env.simulation.batch"],
    "yahtzee_env.kernels.games": ["yahtzee_env.simulation.kernel"],
    "yahtzee_env.observation": ["yahtzee_env.encoding.observation"],
    "yahtzee_env.states": ["yahtzee_env.encoding.states"],
    "yahtzee_agents.baselines": ["yahtzee_agents.players.solver_agents"],
    "yahtzee_agents.learned": ["yahtzee_agents.players.learned_agent"],
    "yahtzee_agents.networks": ["yahtzee_agents.network.numpy_network"],
    "yahtzee_agents.players.hooks": ["yahtzee_agents.plugins.hooks"],
    "yahtzee_agents.players.learned": ["yahtzee_agents.players.learned_agent", __name__],
    "yahtzee_agents.players.user_code": ["yahtzee_agents.plugins.code"],
    "yahtzee_agents.ppo.models": ["yahtzee_agents.players.sb3_model"],
    "yahtzee_agents.ppo.versus": ["yahtzee_agents.ppo.versus_policy", "yahtzee_agents.ppo.target_policy"],
    "yahtzee_agents.to_win": ["yahtzee_agents.players.solver_agents"],
}


class MovedModules(MetaPathFinder, Loader):
    """Answers the import of an old module with one that has the names of its successors."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        for successor in MOVED[module.__name__]:
            vars(module).update(vars(import_module(successor)) | vars(module))


class Origin(tuple[object, ...]):
    """A learned agent's facts about its weights, which are now read from the weights themselves."""

    def __new__(cls, *fields: object) -> "Origin":
        return super().__new__(cls, fields)


class Upgraded:
    """A mixin for a class that is pickled as its attributes, and has a function in `UPGRADES`."""

    def __setstate__(self, state: Fields) -> None:
        getattr(super(), "__setstate__", vars(self).update)(upgraded(self, state))


def upgraded(thing: object, state: Fields) -> Fields:
    """A pickled object's state, in today's form."""
    for kind in type(thing).__mro__:
        if kind.__module__.startswith("yahtzee_") and kind.__name__ in UPGRADES:
            state = UPGRADES[kind.__name__](dict(state))
    return state


def _environment(convert: Callable[[Fields], tuple[Fields, Fields]]) -> Callable[[Fields], Fields]:
    """An upgrade for an environment. `convert` takes its own arguments and state out of its attributes."""

    def upgrade(old: Fields) -> Fields:
        if "_arguments" not in old:
            require_known_format("This pickled environment", old["format"], ENVIRONMENT_FORMAT)
            return old
        shared = vars(old.pop("_arguments"))
        arguments, state = convert(old)
        return {"format": 1, "arguments": shared | arguments, "state": state, "attributes": old}

    return upgrade


def _single(old: Fields) -> tuple[Fields, Fields]:
    game = ("open", "upper", "bonus", "roll", "rolls_left", "total", "entries", "yahtzee_bonuses")
    state = {name: old.pop(f"_{name}", None) for name in ("slot_key", "games", "key", *game)}
    for derived in ("look", "n_actions", "empty_start", "legal", "turn", "card_row", "mask", "moves"):
        old.pop(f"_{derived}", None)
    return {"goal": goal_of(old.get("target"))}, state


def _batch(old: Fields) -> tuple[Fields, Fields]:
    arguments = {name: old[name] for name in ("num_envs", "autoreset_mode")}
    arguments |= {"max_episode_steps": old.pop("_max_steps", None), "goal": goal_of(old.get("target"))}
    state = old.pop("_batch").arrays() | {"started": old.pop("_started"), "steps": old.pop("_steps", 0)}
    for derived in ("_everyone", "_moves"):
        old.pop(derived, None)
    return arguments, state


def _versus(old: Fields) -> tuple[Fields, Fields]:
    arguments, state = _batch(old)
    del arguments["goal"]
    arguments |= {name: old.pop(f"_{name}") for name in ("opponent", "seat", "reward")}
    return arguments, state | {f"rival_{name}": one for name, one in old.pop("_players")[1].arrays().items()}


def _pettingzoo(old: Fields) -> tuple[Fields, Fields]:
    names = ("game", "slot_key", "games", "key", "last_dice", "illegal")
    arguments = {"players": len(old["possible_agents"]), "reward": old.pop("_reward")}
    return arguments, {name: old.pop(f"_{name}", None) for name in names}


def _agent(old: Fields) -> Fields:
    for name, before in (("goal", "target"), ("trained_for", "trained_for")):
        if isinstance(old.get(before, ""), int | None):
            old[name] = goal_of(old.pop(before))
    if "_players" in old:  # a model's observation: 0 for solitaire's, and -1 for a target's
        players = old.pop("_players")
        old["_sees"] = Win(players) if players > 0 else old.get("goal", OBSERVED[1]) if players else POINTS
    return old


def _function_agent(old: Fields) -> Fields:
    asks_for = old.get("_asks_for", ())
    return {"_asks_for": asks_for, "watches_rivals": "rivals" in asks_for} | old


def _gate(old: Fields) -> Fields:
    old["_modules"].setdefault("activation", import_module("torch.nn").SiLU())
    return old


UPGRADES: dict[str, Callable[[Fields], Fields]] = {  # by the class's name; subclasses get them too
    "YahtzeeEnv": _environment(_single),
    "VersusVectorEnv": _environment(_versus),
    "YahtzeeVectorEnv": _environment(_batch),
    "YahtzeeAECEnv": _environment(_pettingzoo),
    "BaseAgent": _agent,
    "FunctionAgent": _function_agent,
    "LearnedAgent": lambda old: {"weights": old.pop("_weights", None)} | old,
    "OwnNetworkAgent": lambda old: {"_alone": None} | old,
    "StockAgent": lambda old: {"_doubts": []} | old,
    "Gate": _gate,
    "YahtzeePolicy": lambda old: {"own_bodies": {}} | old,
}
