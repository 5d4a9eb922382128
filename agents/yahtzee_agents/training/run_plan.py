"""From a caller's arguments to a run's config and folder. It needs no torch, so a mistake shows at once."""

import os
from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from yahtzee_agents.configuration.recipes import read_config, read_value
from yahtzee_agents.configuration.references import is_reference, reference_to
from yahtzee_agents.configuration.run_files import BEST, CHECKPOINT, CONFIG, LAST, SWEEP
from yahtzee_agents.configuration.settings import HOOK_KEYS, Config
from yahtzee_agents.configuration.yaml_files import find, shipped
from yahtzee_agents.network.checkpoints import Checkpoint
from yahtzee_agents.plugins.hooks import (
    Hooks,
    kept_files,
    kept_hooks,
    network_hooks,
    object_hook,
    original_hooks,
    require_trust,
)
from yahtzee_agents.training import run_folder
from yahtzee_agents.training.warm_start import starting_weights, with_network_of
from yahtzee_env.goals import goal_of
from yahtzee_env.support.files import expanded

Name = str | os.PathLike[str]


class RunPlan(NamedTuple):
    config: Config
    folder: Path
    resuming: bool
    hooks: Hooks  # none of their code has run yet
    trust: bool


def plan_run(
    config: Name | None,
    out: Name | None,
    resume: Name | None,
    overrides: Iterable[tuple[str, object]],
    trust: bool = False,
) -> RunPlan:
    """Check `train`'s arguments, and fill in their defaults. Nothing is written yet."""
    given = dict(overrides)
    folder = expanded(out) if out else None
    if resume:
        folder = run_folder.resumable(expanded(resume), CONFIG, folder)
        name = os.fspath(config or folder / CONFIG)
    else:
        goal = goal_of(read_value("target", given.get("target", 0)) or None)
        name = os.fspath(config or (goal.name if goal.name in shipped() else "default"))
        folder = folder or run_folder.default_folder(name)
        run_folder.require_free(folder)
    objects = {key: given[key] for key in HOOK_KEYS if not isinstance(given.get(key), str | None)}
    settings = read_config(
        name, (given | {key: reference_to(thing) for key, thing in objects.items()}).items()
    )
    hooks = {key: object_hook(key, getattr(settings, key), thing) for key, thing in objects.items()}
    named = {key: reference for key, reference in settings.hooks().items() if key not in objects}
    if resume:
        require_trust(settings.code, folder, trust)  # objects too, since the checkpoint holds their state
        return RunPlan(
            settings, folder, True, hooks | kept_hooks(named, folder, trust, _digests(folder)), trust
        )
    home = find(name, "recipe").parent
    if any((home / file).exists() for file in (BEST, LAST, CHECKPOINT, SWEEP)) and "opponent" not in given:
        require_trust(list(filter(is_reference, [settings.opponent])), home, trust)
    hooks |= hooks_named(named, given.keys(), [home], trust)
    weights = starting_weights(settings)
    inherited = network_hooks(weights, trust) if weights else {}
    return RunPlan(with_network_of(weights, settings), folder, False, inherited | hooks, trust)


def hooks_named(
    references: Mapping[str, str], overridden: Container[str], folders: Sequence[Path], trust: bool
) -> Hooks:
    """A config's hooks. Those of a config in a run's or a sweep's folder are its copies, unless overridden.

    `folders` are those of the files that gave the config, in which its hooks are looked for first.
    """
    written = {key: reference for key, reference in references.items() if key not in overridden}
    typed = original_hooks({key: reference for key, reference in references.items() if key in overridden})
    for folder in folders:
        kept = {
            key: one for key, one in written.items() if _is_stored(folder) or kept_files({key: one}, folder)
        }
        typed |= kept_hooks(kept, folder, trust, _digests(folder) if kept else {})
    return typed | original_hooks({key: written[key] for key in written.keys() - typed}, folders)


def _is_stored(folder: Path) -> bool:
    """Whether a config in this folder is a run's or a sweep's own, rather than one that the user wrote."""
    return (folder / CHECKPOINT).exists() or (folder / SWEEP).exists()


def _digests(folder: Path) -> dict[str, str]:
    """The hashes that a run's copies of its hooks had at its last checkpoint."""
    return Checkpoint.load(folder / CHECKPOINT).hooks if (folder / CHECKPOINT).exists() else {}
