"""Whom a comparison is of: named groups of agents and stored results. A group's runs differ only by seed."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from yahtzee_agents.configuration.recipes import validated
from yahtzee_agents.configuration.references import OBJECT
from yahtzee_agents.configuration.run_files import BEST, CHECKPOINT, LAST, RECORDING
from yahtzee_agents.configuration.settings import MACHINE_KEYS
from yahtzee_agents.evaluation.patterns import by_name, is_path, name_of
from yahtzee_agents.evaluation.results import Evaluation
from yahtzee_agents.evaluation.stored import logged_result, recorded_result
from yahtzee_agents.network.checkpoints import Checkpoint
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.players.loading import archive_named, is_built_in, load_together, weights_of
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.goals import Goal, TargetLike, goal_of
from yahtzee_env.migrations import Fields
from yahtzee_env.rules import Rules, RulesLike, as_rules
from yahtzee_env.support.files import expanded


@dataclass
class Member:
    """One run or agent in a group. It has either an agent that is still to play, or a stored result."""

    name: str
    folder: Path | None = None  # if it is a run, which may have a learning curve
    agent: BaseAgent | None = None
    settings: Fields | None = None  # that it was trained with, where they are known
    training_seed: int | None = None
    result: Evaluation = field(init=False)

    @property
    def dice(self) -> tuple[int | None, int | None]:
        """The seed and the number of the games in its result."""
        return self.result["seed"], self.result["games"]


Groups = dict[str, list[Member]]


def load_groups(
    agents: object, rules: RulesLike | None, trust: bool, sample: bool, mask: bool | None, target: TargetLike
) -> Groups:
    """Load what `compare` was given. Without `rules`, those of the stored results hold for all."""
    sources = by_name(agents)
    pairs = [(source, _member(source, goal_of(target))) for group in sources.values() for source in group]
    stored = [
        (member.name, Rules(member.result["rules"])) for _, member in pairs if hasattr(member, "result")
    ]
    live = [(source, member) for source, member in pairs if not hasattr(member, "result")]
    shared = as_rules(rules) if rules is not None else next((theirs for _, theirs in stored), None)
    for name, theirs in stored:
        if theirs != shared:
            raise InputError(f"{name} was scored under {theirs}, and cannot be compared under {shared}.")
    loaded = load_together([source for source, _ in live], rules, trust, sample, mask, shared)
    for (_, member), agent in zip(live, loaded, strict=True):
        member.agent = agent.aiming_at(target)
        member.settings = agent.settings
        if weights := weights_of(agent):
            member.settings = weights.header.config | _code_of(weights)
            member.training_seed = weights.header.config.get("seed")
    members = (member for _, member in pairs)
    groups = {name: [next(members) for _ in group] for name, group in sources.items()}
    for name, group in groups.items():
        if len(group) > 1:
            _require_seeds_of_one_experiment(name, group)
    return groups


def _member(source: object, goal: Goal) -> Member:
    """The member that a source names, with its result if that is stored."""
    member = Member(name_of(source))
    if not is_path(source) or is_built_in(source):
        return member
    path = expanded(source)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a very long name)
        member.folder = path
        if (path / RECORDING).is_file():
            member.result, recording = recorded_result(path, goal)
            member.settings = recording.config | {key: member.result.get(key) for key in ("target", "mode")}
            member.training_seed = recording.seed
    elif os.path.isfile(path) and not (archive_named(source) or _is_code_or_weights(path)):  # noqa: PTH113
        member.result = logged_result(path, goal)
    return member


def _is_code_or_weights(path: Path) -> bool:
    """A safetensors file begins with its header's length, in eight bytes, and then the header's brace."""
    with path.open("rb") as file:
        return path.suffix.lower() in (".py", ".safetensors") or file.read(9)[4:] == b"\0\0\0\0{"


def _require_seeds_of_one_experiment(name: str, group: list[Member]) -> None:
    """Raise unless the group's runs have finished, and differ by their seeds and machines alone."""
    refusal = f"The group {quoted(name)} is not one experiment on several seeds"
    runs = [(member, weights) for member in group if member.agent and (weights := weights_of(member.agent))]
    if unfinished := [member.name for member, weights in runs if _is_unfinished(weights)]:
        raise InputError(f"{refusal}. Finish or leave out these unfinished runs: {', '.join(unfinished)}.")
    first, *others = group
    for other in others:
        ours, theirs = first.settings or {}, other.settings or {}
        keys = sorted((ours.keys() | theirs.keys()) - {"seed", *MACHINE_KEYS})
        differing = [
            f"{key} ({quoted(ours.get(key))} and {quoted(theirs.get(key))})"
            for key in keys
            if ours.get(key) != theirs.get(key) and _seedless(first, key) != _seedless(other, key)
        ]
        if differing:
            names = f"{first.name} and {other.name}"
            raise InputError(f"{refusal}. {names} differ in {', '.join(differing[:5])}. Name each apart.")
    seeds = [member.training_seed for member, _ in runs]
    if twins := [member.name for member, _ in runs if seeds.count(member.training_seed) > 1]:
        raise InputError(f"{refusal}. These share a training seed: {', '.join(twins)}. Keep one of each.")


def _code_of(weights: Weights) -> Fields:
    """A hash of each hook that came from a file. An object's pickle differs from process to process."""
    header = weights.header
    hooks = header.hooks.items()
    return {f"the code of {key}": one for key, one in hooks if not header.config[key].startswith(OBJECT)}


def _seedless(member: Member, key: str) -> object:
    """A setting, without the run's seed wherever it is part of a name or a path, as in `runs/base-2`."""
    value = (member.settings or {}).get(key)
    if not isinstance(value, str):
        return value
    return re.sub(rf"(?<![\d.]){member.training_seed}(?![\d.]*\d)", "", os.path.normpath(value))


def _is_unfinished(weights: Weights) -> bool:
    """Whether these are the weights of a run that has been stopped or killed, or is still going."""
    if weights.path is None or weights.path.name not in (BEST, LAST):
        return False
    if (checkpoint := weights.path.with_name(CHECKPOINT)).exists():
        saved = Checkpoint.load(checkpoint)
        return not saved.progress.is_finished(saved.config)
    last = weights.path.with_name(LAST)
    return last.exists() and Weights.load(last).header.steps < validated(weights.header.config).total_steps
