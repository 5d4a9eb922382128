"""A training run's settings. docs/settings.md explains each; the defaults are `configs/default.yaml`."""

import math
import os
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from yahtzee_agents.configuration.references import OBJECT, is_reference
from yahtzee_env.errors import quoted
from yahtzee_env.goals import Goal, Target, Win, goal_of
from yahtzee_env.rules import Rules
from yahtzee_env.support.limits import usable_cores
from yahtzee_env.support.parsing import normalized

FORMAT = 1
NETWORK_HOOKS = ("policy", "actor", "critic")
HOOK_KEYS = (*NETWORK_HOOKS, "reward", "starts", "callback")  # each may name a user's own code
NETWORK_KEYS = (*NETWORK_HOOKS, "actor_layers", "critic_layers", "gated", "table_width")
MACHINE_KEYS = (
    "threads",
    "precision",
    "device",
    "checkpoint_seconds",
    "evaluation_games",
)  # not of the method
# These goals are learned by a policy of their own, on top of a frozen one that plays for points.
ON_A_FROZEN_POLICY: dict[type[Goal], str] = {Target: "target", Win: "versus"}
MOST_AUTO_THREADS = 4  # of torch's, for a user's own network; ours use two at most
AUTO_BATCH_SIZES = (256, 512, 1024, 2048)  # smaller ones are slow, and larger ones no faster on a CPU
_SUFFIXES = {"": 1, "k": 10**3, "m": 10**6}


def _number(value: Any) -> Any:
    """Read a number such as `3e-4`, `10_000_000` or `10M`. Anything else is left for the type check."""
    text = re.sub(r"[_\s]", "", value.lower()) if isinstance(value, str) else ""
    if not (
        match := re.fullmatch(r"([+-]?(?:\d{1,20}\.?\d{0,20}|\.\d{1,20})(?:e[+-]?\d{1,2})?)([km]?)", text)
    ):
        return value
    number = Decimal(match[1]) * _SUFFIXES[match[2]]
    return int(number) if number == number.to_integral_value() else float(number)


def read_whole(value: Any) -> Any:
    """Read a whole number. `10,000` and `10.000` work too, since either mark can only group thousands."""
    grouped = isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}([,.]\d{3})+", value.strip())
    return _number(re.sub("[,.]", "", value) if grouped else value)


def read_list(value: Any) -> Any:
    """Read a list as it is typed on a command line: `[128, 64]` or `128,128`."""
    if not isinstance(value, str) or re.search(r"\d,0", value):  # `1,024` may be one width or two
        return value
    return value.strip("[] ").replace(",", " ").split()


def _name(value: Any) -> Any:
    """Read the name of an agent or a hook. It may be a `Path`, or one of YAML's ways to write nothing."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return "" if value in (None, "null", "~") else value


def _threads(value: Any = "auto") -> Any:
    """`auto` is a thread for each core, up to a limit. The run records the number."""
    is_auto = isinstance(value, str) and normalized(value) == "auto"
    return min(usable_cores(), MOST_AUTO_THREADS) if is_auto else value


def _target(value: Any) -> object:
    return goal_of(read_whole(value)).target or 0


def _nearest(size: float, sizes: Iterable[int]) -> int:
    """The one of `sizes` that differs from `size` by the smallest factor."""
    return min(sizes, key=lambda other: abs(math.log(other / size)))


def _hook(key: str, *built_in: str) -> AfterValidator:
    """The check of a key that names a user's code, or else one of the built-in choices."""

    def check(text: str) -> str:
        if normalized(text) in built_in:
            return normalized(text)
        if is_reference(text) or text.startswith(f"{OBJECT}:"):
            return text
        choices = ", ".join([*filter(None, built_in), "file.py:name"])
        raise ValueError(f"Config key {key!r} must be {choices} or module:name, not {quoted(text)}.")

    return AfterValidator(check)


Auto = Literal["auto"]
Name = Annotated[str, BeforeValidator(_name)]
AnyCase = BeforeValidator(lambda value: normalized(value) if isinstance(value, str) else value)
Whole = Annotated[int, Field(strict=True), BeforeValidator(read_whole)]
Count = Annotated[Whole, Field(ge=1, le=10**12)]
Seed = Annotated[Whole, Field(ge=0, lt=2**32)]
Real = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0), BeforeValidator(_number)]
Positive = Annotated[Real, Field(gt=0)]
Share = Annotated[Real, Field(le=1)]
Widths = Annotated[
    list[Annotated[Count, Field(le=4096)]], Field(min_length=1, max_length=16), BeforeValidator(read_list)
]


class Config(BaseModel):
    """Every setting of a run, checked. A new key also goes in `configs/default.yaml` and docs/settings.md."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Annotated[Whole, Field(ge=FORMAT, le=FORMAT)] = FORMAT
    rules: Annotated[str, AfterValidator(lambda text: str(Rules(text)))] = "official"
    seed: Seed = 0
    steps: Count = 2_200_000
    start_from: Name = ""
    opponent: Name = ""
    target: Annotated[int | str, BeforeValidator(_target)] = 0  # 0 means none

    actor: Annotated[Name, _hook("actor", "")] = ""
    critic: Annotated[Name, _hook("critic", "")] = ""
    reward: Annotated[Name, _hook("reward", "")] = ""
    starts: Annotated[Name, _hook("starts", "")] = ""
    callback: Annotated[Name, _hook("callback", "")] = ""

    policy: Annotated[str, _hook("policy", "yahtzee", "mlp")] = "yahtzee"
    actor_layers: Widths = [128, 64]
    critic_layers: Widths = [128, 128]
    gated: bool = True
    table_width: Annotated[Whole, Field(ge=0, le=256)] = 16

    n_envs: Annotated[Count | Auto, AnyCase] = "auto"
    n_steps: Count = 8
    batch_size: Annotated[Annotated[Count, Field(ge=2)] | Auto, AnyCase] = "auto"
    n_epochs: Count = 1
    average_rolls: bool = True
    gamma: Share = 1.0
    gae_lambda: Share = 0.4
    reward_scale: Positive = 0.02
    clip_range: Positive = 0.2
    vf_coef: Real = 3.0
    temperature: Real = 2.0
    final_temperature: Real = 0.35
    ent_coef: Real = 0.0
    final_ent_coef: Real = 0.0

    optimizer: Annotated[Literal["muon", "adam"], AnyCase] = "muon"
    learning_rate: Positive = 1.3e-2
    momentum: Annotated[Real, Field(lt=1)] = 0.85
    warmup: Annotated[Real, Field(lt=1)] = 0.02
    weight_decay: Real = 0.02
    max_grad_norm: Positive = 1.0

    validations: Count = 5
    validation_games: Annotated[Count, Field(ge=2)] = 1000
    evaluation_games: Annotated[Count, Field(ge=2, le=10**9)] = 10_000
    checkpoint_seconds: Real = 60.0
    threads: Annotated[Count, Field(le=256), BeforeValidator(_threads)] = Field(default_factory=_threads)
    precision: Annotated[Literal["auto", "float32", "bfloat16"], AnyCase] = "auto"
    device: Annotated[str, AnyCase] = "auto"

    @property
    def goal(self) -> Goal:
        """What the run learns to play for."""
        return Win() if self.opponent else goal_of(self.target or None)

    @property
    def policy_kind(self) -> str:
        """The policy that learns the goal: the key `policy`, unless the goal has one of its own."""
        return ON_A_FROZEN_POLICY.get(type(self.goal), self.policy)

    def hooks(self, keys: tuple[str, ...] = HOOK_KEYS) -> dict[str, str]:
        """Those of these keys that name a user's code, with their references."""
        return {key: getattr(self, key) for key in keys if ":" in getattr(self, key)}

    @property
    def code(self) -> list[str]:
        """Every setting that names a user's code."""
        return [*self.hooks().values(), *filter(is_reference, [self.opponent])]

    @property
    def on_host(self) -> list[str]:
        """The keys that name Python code which runs within an update, and so keep the games on the host."""
        return [*self.hooks(), *(["opponent"] if self.opponent else [])]

    @property
    def games_at_once(self) -> int:
        """`n_envs` as a number. With `auto`, it is the size of a minibatch."""
        if self.n_envs != "auto":
            return self.n_envs
        return self._usual_batch_size if self.batch_size == "auto" else self.batch_size

    @property
    def minibatch_size(self) -> int:
        """`batch_size` as a number. With `auto`, it is the nearest to the usual that divides a rollout."""
        if self.batch_size != "auto":
            return self.batch_size
        sizes = (*range(2, 2 * self._usual_batch_size), self.games_at_once)
        rollout = self.rollout_size
        return _nearest(self._usual_batch_size, (size for size in sizes if rollout % size == 0))

    @property
    def _usual_batch_size(self) -> int:
        """A run needs about a thousand gradient steps to learn, so a short one takes smaller minibatches."""
        return _nearest(self.steps / 1000, AUTO_BATCH_SIZES)

    def sized(self) -> Self:
        """The config with numbers for `n_envs` and `batch_size`."""
        return self.model_copy(update={"n_envs": self.games_at_once, "batch_size": self.minibatch_size})

    @property
    def rollout_steps(self) -> int:
        """The steps of each game in a rollout: `n_steps`, unless the whole run is shorter."""
        return min(self.n_steps, self.steps // self.games_at_once)

    @property
    def rollout_size(self) -> int:
        """The steps in a rollout, over all its games. Each update learns from one rollout."""
        return self.games_at_once * self.rollout_steps

    @property
    def rollouts(self) -> int:
        return self.steps // self.rollout_size

    @property
    def total_steps(self) -> int:
        """`steps`, rounded down to whole rollouts, so that no schedule runs past its end."""
        return self.rollouts * self.rollout_size

    def times_due(self, times: int, steps: int) -> int:
        """How often something has come due by `steps`, if it is due `times` times, evenly, in the run."""
        return steps * times // self.total_steps

    def is_due(self, times: int, steps: int) -> bool:
        """Whether such a thing came due during the rollout that ended at `steps`."""
        return self.times_due(times, steps) > self.times_due(times, steps - self.rollout_size)

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.steps < self.games_at_once:
            raise ValueError(f"steps ({self.steps:,}) must be at least n_envs ({self.games_at_once:,}).")
        if self.rollout_size == 1:
            raise ValueError("A rollout needs two steps or more. Raise n_envs or n_steps.")
        if self.rollout_size % self.minibatch_size:
            rollout = f"{self.games_at_once:,} n_envs x {self.rollout_steps:,} steps"
            raise ValueError(f"batch_size ({self.minibatch_size:,}) must divide the rollout: {rollout}.")
        for key in ("temperature", "ent_coef"):
            if (final := getattr(self, f"final_{key}")) > getattr(self, key):
                raise ValueError(f"final_{key} ({final}) is above {key}. Lower it too.")
        if self.opponent and not self.start_from:
            raise ValueError("opponent needs start_from: an agent with policy: yahtzee, such as ppo.")
        if self.opponent and (self.target or self.starts):
            raise ValueError(
                "A match is played to win, from empty cards: target and starts cannot go with opponent."
            )
        if self.policy_kind != self.policy and self.policy != "yahtzee":
            raise ValueError("Training for a target or against an opponent needs policy: yahtzee.")
        if self.policy == "mlp" and (self.actor or self.critic):
            raise ValueError(
                "actor and critic replace the hidden layers of policy: yahtzee, not those of mlp."
            )
        if self.average_rolls and self.policy == "mlp":
            raise ValueError("average_rolls needs policy: yahtzee. Set average_rolls to false.")
        return self
