"""From a name to an agent. Every command's AGENT comes through here."""

import copy
import os
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path

from yahtzee_agents.configuration.references import is_file, is_reference
from yahtzee_agents.configuration.run_files import BEST, LAST, RECORDING
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.players.learned_agent import LearnedAgent
from yahtzee_agents.players.solver_agents import BestMoveAgent, ToTargetAgent, ToWinAgent
from yahtzee_agents.plugins.code import Code, digest_of
from yahtzee_agents.plugins.hooks import Hooks, network_hooks
from yahtzee_env.agent import adapters
from yahtzee_env.agent.base import BaseAgent, RandomAgent
from yahtzee_env.errors import Argument, InputError, true_or_false, unknown
from yahtzee_env.goals import TargetLike, Win
from yahtzee_env.rules import Rules, RulesLike, as_rules, same_card
from yahtzee_env.solver.judges import judge_for, solution_for
from yahtzee_env.solver.solution import this_turn_only
from yahtzee_env.support.extras import require_extra
from yahtzee_env.support.files import expanded

BUILT_IN: dict[str, Callable[[Rules, int | None], BaseAgent]] = {
    "random": RandomAgent,
    "greedy": lambda rules, seed: BestMoveAgent(this_turn_only(rules)),
    "optimal": lambda rules, seed: BestMoveAgent(solution_for(rules)),
    "to-win": lambda rules, seed: ToWinAgent(judge_for(rules, Win()).solution),
    "to-target": ToTargetAgent,
}
PPO = "ppo"
PRETRAINED = {  # each name's files in `pretrained/`, by the rules that they learned
    PPO: {"official": "official", "yatzy": "yatzy", "maxi-yatzy": "maxi-yatzy"},
    "ppo-to-win": {"official": "versus"},
}


class UnknownAgentError(InputError):
    """A name is neither a built-in agent nor anything on disk."""


def load(
    name: object,
    rules: RulesLike | None = None,
    seed: int | None = None,
    *,
    trust: bool = False,
    target: TargetLike = None,
) -> BaseAgent:
    """Get an agent, which has Stable-Baselines3's `predict` and can be evaluated.

    Args:
        name: One of `random`, `greedy`, `optimal`, `to-win`, `to-target`, `ppo` and `ppo-to-win`, which
            win over a path of the same name. Or a run folder, a weights file, a Stable-Baselines3 `.zip`,
            `file.py:name` or `module:name`. Or the thing itself: a model with `predict`, or a function from a
            `Position` to an action.
        rules: The rules that it is to play. The default is those that it learned, or else `official`.
        seed: Fixes the random choices of its `predict`.
        trust: Whether to run code that is stored in a run folder or pickled in a `.zip`, if it is needed.
        target: The score that it is to reach. The default is the one that it learned, or 300 for `to-target`.
    """
    given = None if rules is None else as_rules(rules)
    trust = true_or_false("trust", trust)
    if not isinstance(name, str | os.PathLike):
        return as_agent(name, given, seed).aiming_at(target)
    agent: BaseAgent
    if isinstance(name, str) and name in BUILT_IN:
        agent = BUILT_IN[name](given or Rules(), seed)
    elif archive := archive_named(name):
        require_extra("train")
        from yahtzee_agents.players.sb3_zip import model_in

        agent = as_agent(model_in(archive, given, trust), given, seed)
    elif isinstance(name, str) and is_reference(name) and not _exists(expanded(name)):
        agent = agent_in(Code(name.rpartition(":")[0]), name, given, seed)
    else:
        weights = weights_named(name, given or Rules())
        agent = agent_of(weights, network_hooks(weights, trust), given, seed)
    agent.name = os.fspath(name)
    return agent.aiming_at(target)


def load_together(
    names: Sequence[object],
    rules: RulesLike | None,
    trust: bool,
    sample: bool,
    mask: bool | None,
    stored_under: Rules | None = None,
) -> list[BaseAgent]:
    """Load agents for the same rules. By default, those are the ones that they learned.

    `sample` and `mask` go to each agent that supports them, and are refused if none does.
    `stored_under` is the rules of any stored results that they are to be set beside.
    """
    agents = [load(name, rules, trust=trust) for name in names]
    if rules is None:
        # A built-in agent or a plain function has no rules of its own, and plays those of the others.
        own = [
            agent.rules
            for name, agent in zip(names, agents, strict=True)
            if (agent.trained_under or agent.rules != Rules()) and not is_built_in(name)
        ]
        shared, *others = dict.fromkeys(filter(None, [stored_under, *own])) or [Rules()]
        if others:
            raise InputError(
                f"These agents learned different rules: {shared} and {others[0]}. Choose with ",
                Argument("rules"),
                ".",
            )
        pairs = zip(names, agents, strict=True)
        agents = [
            agent if agent.rules == shared else load(name, shared, trust=trust) for name, agent in pairs
        ]
    samplers = any(agent.can_sample for agent in agents)
    maskers = any(agent.can_change_mask for agent in agents)
    return [
        agent.in_mode(
            sample if agent.can_sample or not samplers else False,
            mask if agent.can_change_mask or not maskers else None,
        )
        for agent in agents
    ]


def as_agent(agent: object, rules: Rules | None, seed: int | None = None) -> BaseAgent:
    """Make an agent of a user's model or function. A Stable-Baselines3 model gets its own adapter."""
    if any(kind.__module__.startswith("stable_baselines3.") for kind in type(agent).__mro__):
        from yahtzee_agents.players.sb3_model import StockAgent

        return StockAgent(agent, rules, seed)
    return adapters.as_agent(agent, rules, seed)


def agent_in(code: Code, reference: str, rules: Rules | None, seed: int | None = None) -> BaseAgent:
    """The agent that `file.py:name` or `module:name` names in this code."""
    agent = copy.copy(as_agent(code.get(reference.rpartition(":")[2]), rules, seed))
    agent.sources = tuple(code.sources.values())
    agent.name = reference
    return agent


def agent_of(weights: Weights, hooks: Hooks, rules: Rules | None, seed: int | None = None) -> BaseAgent:
    """The agent that plays these weights: in NumPy, or in torch if their network comes from `hooks`."""
    if weights.header.policy != "own":
        return LearnedAgent(weights, rules, seed)
    require_extra("train")
    from yahtzee_agents.players.sb3_model import OwnNetworkAgent

    return OwnNetworkAgent(weights, hooks, rules, seed)


def identity_of(agent: BaseAgent) -> str | None:
    """A hash of the agent's source files and weights, or None if it has neither."""
    weights = agent.weights_digest()
    return digest_of(agent.sources, weights) if agent.sources or weights else None


def weights_of(agent: BaseAgent) -> Weights | None:
    """The weights of an agent that `yahtzee train` made."""
    return getattr(agent, "weights", None)


def is_built_in(name: object) -> bool:
    """Whether a name is one of ours, which wins over a path of the same name."""
    return isinstance(name, str) and name in (*BUILT_IN, *PRETRAINED)


def weights_named(name: str | os.PathLike[str], rules: RulesLike) -> Weights:
    """A learned agent's weights. The rules only choose among the pretrained ones."""
    if (isinstance(name, str) and name in BUILT_IN) or archive_named(name):
        raise InputError(f"{name} has no weights in our format. Give {PPO}, a run folder or a weights file.")
    if not isinstance(name, str) or name not in PRETRAINED:
        return Weights.load(_weights_file(name))
    if not (path := pretrained_file(name, rules)):
        raise _not_pretrained(name, rules)
    return Weights.load(path)


def pretrained_file(name: str, rules: RulesLike) -> Path | None:
    """The shipped weights of that name that have these rules' boxes."""
    for learned, stem in PRETRAINED[name].items():
        if same_card(Rules(learned), as_rules(rules)):
            return Path(__file__).parents[1] / "pretrained" / f"{stem}.safetensors"
    return None


def absolute_name(name: str) -> str:
    """An agent's name with any path made absolute, so that it loads from another working folder."""
    source, _, attribute = name.rpartition(":")
    if is_built_in(name):
        return name
    if archive_named(name) or (name and _exists(expanded(name))):
        return str(expanded(name).absolute())
    if is_reference(name) and is_file(source):
        return f"{expanded(source).absolute()}:{attribute}"
    return name


def _not_pretrained(name: str, rules: RulesLike) -> InputError:
    learned = " and ".join(", ".join(PRETRAINED[name]).rsplit(", ", 1))
    fix: list[str | Argument] = ["To make one, train with ", Argument("rules", str(rules))]
    if name != PPO:
        fix += [
            ", and then train the recipe versus with those rules and ",
            Argument("start_from", "THAT_RUN"),
        ]
    return InputError(f"{name} has learned the cards of {learned}, not that of {rules}. ", *fix)


def _exists(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 (Path.exists raises on a very long name)


def archive_named(name: str | os.PathLike[str]) -> Path | None:
    """The `.zip` that a name means. Stable-Baselines3 adds the ending on saving, so it may be left off."""
    path = expanded(name)
    if name in PRETRAINED or (_exists(path) and path.is_dir()):
        return None
    if _exists(path):
        return path if path.suffix.lower() == ".zip" or zipfile.is_zipfile(path) else None
    return Path(f"{path}.zip") if _exists(Path(f"{path}.zip")) else None


def _weights_file(name: str | os.PathLike[str]) -> Path:
    path = expanded(name)
    if path.suffix.lower() == ".py" and _exists(path):
        raise InputError(f"Name the function or model in that file too: {name}:NAME")
    if not name or not _exists(path):
        neighbours = [str(run.parent) for run in sorted(path.parent.glob(f"*/{BEST}"))] if name else []
        error = unknown("agent", os.fspath(name), [*BUILT_IN, *PRETRAINED, *neighbours])
        raise UnknownAgentError(f"{error} A run folder, a weights file, a .zip or file.py:name works too.")
    if not path.is_dir():
        return path
    for file in (path / BEST, path / LAST):  # a run has no best until its first validation
        if file.exists():
            return file
    if (path / RECORDING).exists():
        raise InputError(f"{path} is a Recorder's folder, which has results but no agent. compare reads it.")
    runs = sorted(path.glob(f"*/{BEST}"))
    fix = f"Did you mean {runs[-1].parent}?" if runs else "Give a folder that `yahtzee train` made."
    raise InputError(f"The folder {path} has no {BEST}. {fix}")
