"""What a sweep is to try, and the YAML file that says so. docs/sweeps.md explains each key."""

import math
import os
from collections.abc import Iterable
from typing import Annotated, Any

import pydantic
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from yahtzee_agents.config import Config, Count, Seed, Whole, read_list
from yahtzee_agents.recipes import read_config, read_value, require_key
from yahtzee_agents.settings_files import explained, find, read_settings
from yahtzee_agents.starting import starting_weights, with_network_of
from yahtzee_env.errors import InputError, quoted, unknown

FORMAT = 1
MAX_TRIALS, MAX_SEEDS = 1000, 100
SHARED_KEYS = (
    "format",
    "rules",
    "seed",
    "start_from",
    "opponent",
    "validations",
)  # or trials could not be compared


class Range(BaseModel):
    model_config = ConfigDict(extra="forbid")

    low: int | float
    high: int | float
    log: bool = False


class Plan(BaseModel):
    base: Config
    seeds: list[int]
    search: dict[str, Range | list[Any]]
    trials: int
    prune: bool

    @property
    def combinations(self) -> float:
        """How many different settings the search holds."""
        return math.prod(map(_size, self.search.values()))


class _File(BaseModel):
    format: Whole = FORMAT
    config: str = "default"
    set: dict[str, Any] = {}
    seeds: Annotated[list[Seed], Field(min_length=1, max_length=MAX_SEEDS), BeforeValidator(read_list)] = [0]
    search: dict[str, Any] = {}
    trials: Annotated[Count, Field(le=MAX_TRIALS)] | None = None
    prune: bool = True


def read_plan(name: str, overrides: Iterable[tuple[str, Any]] = ()) -> Plan:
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
    beside = path.parent / file.config
    # Runs go side by side, so one thread each is fastest.
    base = read_config(
        str(beside) if os.path.isfile(beside) else file.config,  # noqa: PTH113 (as in `find`)
        [("threads", 1), *settings.items()],
    )
    if base.opponent:
        raise InputError(
            "Sweeps rank by expected score, so they take no opponent. Use yahtzee train and duel."
        )
    plan = Plan(
        base=with_network_of(starting_weights(base), base),
        seeds=file.seeds,
        search={key: _read_search(key, given) for key, given in file.search.items()},
        trials=0,
        prune=file.prune,
    )
    if file.trials is None and plan.combinations > MAX_TRIALS:
        raise InputError(
            f"This search has over {MAX_TRIALS:,} combinations. Say how many to try: `trials: 20`."
        )
    plan.trials = int(min(file.trials or MAX_TRIALS, plan.combinations))
    return plan


def _read_file(settings: dict[str, Any]) -> _File:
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


def _read_search(key: str, given: Any) -> Range | list[Any]:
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


def _size(choices: Range | list[Any]) -> float:
    if isinstance(choices, list):
        return len(choices)
    return choices.high - choices.low + 1 if isinstance(choices.low, int) else math.inf
