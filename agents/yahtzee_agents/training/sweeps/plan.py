"""What a sweep is to try, and the YAML file that says so. docs/settings.md explains each key."""

import math
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import pydantic
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from yahtzee_agents.configuration.recipes import read_config, read_value, require_key
from yahtzee_agents.configuration.settings import (
    HOOK_KEYS,
    NETWORK_KEYS,
    Config,
    Count,
    Seed,
    Whole,
    read_list,
)
from yahtzee_agents.configuration.yaml_files import explained, find, read_settings
from yahtzee_agents.plugins.hooks import Files, files_of, network_hooks
from yahtzee_agents.training.run_plan import hooks_named
from yahtzee_agents.training.warm_start import starting_weights, with_network_of
from yahtzee_env.errors import InputError, quoted, unknown
from yahtzee_env.migrations import Fields

FORMAT = 1
MAX_TRIALS = 1000
MAX_SEEDS = 100
# Every trial must have the same, or the trials could not be compared.
SHARED_KEYS = ("format", "rules", "seed", "start_from", "opponent", "target", "validations")


class Range(BaseModel):
    """The numbers that a search may try for one setting."""

    model_config = ConfigDict(extra="forbid")

    low: int | float
    high: int | float
    log: bool = False


class Plan(BaseModel):
    """A sweep's file, checked. `base` is the config that every trial starts from."""

    base: Config
    seeds: list[int]
    search: dict[str, Range | list[object]]
    trials: int
    prune: bool

    @property
    def code(self) -> list[str]:
        """The references of all the user's code that a trial may run."""
        return list(dict.fromkeys([*self.base.code, *(one for key in HOOK_KEYS for one in self.hooks(key))]))

    def hooks(self, key: str) -> list[str]:
        """The references that a trial may have for this hook."""
        choices = self.search.get(key, [getattr(self.base, key)])
        return [choice for choice in choices if isinstance(choice, str) and ":" in choice]

    @property
    def combinations(self) -> float:
        """How many different settings the search holds."""
        return math.prod(map(_size, self.search.values()))


class _File(BaseModel):
    format: Annotated[Whole, Field(ge=FORMAT)] = FORMAT
    config: str = "default"
    set: Fields = {}
    seeds: Annotated[list[Seed], Field(min_length=1, max_length=MAX_SEEDS), BeforeValidator(read_list)] = [0]
    search: Fields = {}
    trials: Annotated[Count, Field(le=MAX_TRIALS)] | None = None
    prune: bool | None = None


def read_plan(name: str, overrides: Iterable[tuple[str, object]] = ()) -> Plan:
    """The sweep in a YAML file, or else the shipped one of that name. The overrides add to its `set`."""
    path = find(name, "sweep", "configs/sweeps")
    file = _read_file(read_settings(path, FORMAT))
    settings = file.set | dict(overrides)
    if "seed" in settings or len(set(file.seeds)) < len(file.seeds):
        raise InputError("Sweep key 'seeds' must list each seed once, and nothing else may set the seed.")
    if both := settings.keys() & file.search.keys():
        raise InputError(f"Config key {min(both)!r} is both set and searched. Leave one out.")
    if (file.trials or 1) > 1 and not file.search:
        raise InputError("Sweep key 'trials' needs a `search`. To repeat a config, list more `seeds`.")
    # Runs go side by side, so one thread each is fastest, and a GPU's memory might not hold them all.
    base = read_config(_config_name(path, file), [("threads", 1), *settings.items()])
    if base.device == "auto":
        base = base.model_copy(update={"device": "cpu"})
    if base.start_from and (shape := file.search.keys() & NETWORK_KEYS):
        raise InputError(f"Config key {min(shape)!r} cannot be searched: start_from decides the network.")
    for hook in ("actor", "critic"):
        if getattr(base, hook) and hook not in file.search and f"{hook}_layers" in file.search:
            raise InputError(f"Config key '{hook}_layers' cannot be searched: {hook} replaces those layers.")
    plan = Plan(
        base=with_network_of(starting_weights(base), base),
        seeds=file.seeds,
        search={key: _read_search(key, given) for key, given in file.search.items()},
        trials=0,
        prune=file.trials is not None if file.prune is None else file.prune,
    )
    if file.trials is None and plan.combinations > MAX_TRIALS:
        raise InputError(
            f"This search has over {MAX_TRIALS:,} combinations. Say how many to try: `trials: 20`."
        )
    plan.trials = int(min(file.trials or MAX_TRIALS, plan.combinations))
    return plan


def hook_files(plan: Plan, name: str, overrides: Sequence[tuple[str, object]], trust: bool) -> Files:
    """The copies that a sweep keeps, of every hook that any of its trials may use."""
    path = find(name, "sweep", "configs/sweeps")
    folders = [
        path.parent,
        find(_config_name(path, _read_file(read_settings(path, FORMAT))), "recipe").parent,
    ]
    weights = starting_weights(plan.base)
    inherited = network_hooks(weights, trust) if weights else {}
    files = files_of(inherited)
    for key in sorted({*HOOK_KEYS} - inherited.keys()):
        for reference in plan.hooks(key):
            files |= files_of(hooks_named({key: reference}, dict(overrides), folders, trust))
    return files


def _config_name(path: Path, file: _File) -> str:
    beside = path.parent / file.config
    return str(beside) if os.path.isfile(beside) else file.config  # noqa: PTH113 (as in `find`)


def _read_file(settings: Fields) -> _File:
    for key in settings.keys() - _File.model_fields.keys():
        if key in Config.model_fields and key != "seed":
            raise InputError(f"{key!r} is a config key. In a sweep, it goes under `set:` or `search:`.")
        raise unknown("sweep key", key, _File.model_fields)
    if isinstance(seeds := settings.get("seeds"), str) and seeds.isdigit():  # a count, or a seed?
        raise InputError(f"Sweep key 'seeds' must be a list, like [0, 1, 2], not {seeds}.")
    try:
        return _File(**{key: value for key, value in settings.items() if value != ""})
    except pydantic.ValidationError as errors:
        error = errors.errors()[0]
        raise InputError(explained(error, f"Sweep key {error['loc'][0]!r}")) from None


def _read_search(key: str, given: object) -> Range | list[object]:
    require_key(key)
    if key in SHARED_KEYS:
        raise InputError(f"Config key {key!r} cannot be searched: every trial must have the same.")
    if isinstance(given, list) and given:
        choices = [read_value(key, choice) for choice in given]
        if len({repr(choice) for choice in choices}) < len(choices):
            raise InputError(f"The search for {key!r} lists a choice twice.")
        return choices
    if not isinstance(given, dict) or given.keys() - {"log"} != {"low", "high"}:
        raise InputError(
            f"The search for {key!r} must be like [1, 2] or {{low: 1, high: 8}}, not {quoted(given)}."
        )
    low, high = read_value(key, given["low"]), read_value(key, given["high"])
    if type(low) not in (int, float) or not low < high:
        raise InputError(f"The search for {key!r} needs numbers, with low under high, or a list of choices.")
    try:
        span = Range(low=low, high=high, log=given.get("log", False))
    except pydantic.ValidationError as errors:
        raise InputError(explained(errors.errors()[0], f"'log' in the search for {key!r}")) from None
    if span.log and low <= 0:
        raise InputError(f"The search for {key!r} is on a log scale, so its low must be above 0.")
    return span


def _size(choices: Range | list[object]) -> float:
    if isinstance(choices, list):
        return len(choices)
    return choices.high - choices.low + 1 if isinstance(choices.low, int) else math.inf
