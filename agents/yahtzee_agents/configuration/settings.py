"""A training run's settings. docs/training.md explains each; the defaults are `configs/default.yaml`."""

import os
import re
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from yahtzee_env.reading import plain
from yahtzee_env.rules import Rules

FORMAT = 1
NETWORK_KEYS = ("policy", "actor_layers", "critic_layers", "gated", "table_width")
_SUFFIXES = {"": 1, "k": 10**3, "m": 10**6}


def _number(value: Any) -> Any:
    """Reads `3e-4`, `10_000_000` and `10M`; anything else is left for the type check."""
    text = re.sub(r"[_\s]", "", value.lower()) if isinstance(value, str) else ""
    if not (
        match := re.fullmatch(r"([+-]?(?:\d{1,20}\.?\d{0,20}|\.\d{1,20})(?:e[+-]?\d{1,2})?)([km]?)", text)
    ):
        return value
    number = Decimal(match[1]) * _SUFFIXES[match[2]]
    return int(number) if number == number.to_integral_value() else float(number)


def read_whole(value: Any) -> Any:
    """Also reads `10,000` and `10.000`: in a whole number, either mark can only group thousands."""
    grouped = isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}([,.]\d{3})+", value.strip())
    return _number(re.sub("[,.]", "", value) if grouped else value)


def read_list(value: Any) -> Any:
    """Reads `[128, 64]` and `128,128` on a command line."""
    if not isinstance(value, str) or re.search(r"\d,0", value):  # `1,024` may be one width or two
        return value
    return value.strip("[] ").replace(",", " ").split()


def _agent(value: Any) -> Any:
    """Reads a `Path`, and YAML's ways to write nothing."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return "" if value in (None, "null", "~") else value


AnyCase = BeforeValidator(lambda value: plain(value) if isinstance(value, str) else value)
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
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Annotated[Whole, Field(ge=FORMAT, le=FORMAT)] = FORMAT
    rules: Annotated[str, AfterValidator(lambda text: str(Rules(text)))] = "official"
    seed: Seed = 0
    steps: Count = 3_000_000
    start_from: Annotated[str, BeforeValidator(_agent)] = ""
    opponent: Annotated[str, BeforeValidator(_agent)] = ""

    policy: Annotated[Literal["yahtzee", "mlp"], AnyCase] = "yahtzee"
    actor_layers: Widths = [128, 64]
    critic_layers: Widths = [64, 64]
    gated: bool = True
    table_width: Annotated[Whole, Field(ge=0, le=256)] = 8

    n_envs: Count = 2048
    n_steps: Count = 8
    batch_size: Annotated[Count, Field(ge=2)] = 2048
    n_epochs: Count = 1
    average_rolls: bool = True
    gamma: Share = 1.0
    gae_lambda: Share = 0.4
    reward_scale: Positive = 0.02
    clip_range: Positive = 0.2
    vf_coef: Real = 3.0
    temperature: Real = 2.0
    final_temperature: Real = 0.5
    ent_coef: Real = 0.0
    final_ent_coef: Real = 0.0

    optimizer: Annotated[Literal["muon", "adam"], AnyCase] = "muon"
    learning_rate: Positive = 1e-2
    warmup: Annotated[Real, Field(lt=1)] = 0.02
    weight_decay: Real = 0.02
    max_grad_norm: Positive = 1.0

    validations: Count = 10
    validation_games: Annotated[Count, Field(ge=2)] = 1000
    evaluation_games: Annotated[Count, Field(ge=2, le=10**9)] = 10_000
    checkpoint_seconds: Real = 60.0
    threads: Annotated[Count, Field(le=256)] = 2
    device: Annotated[str, AnyCase] = "cpu"

    @property
    def rollout_steps(self) -> int:
        """`n_steps`, unless the whole run is shorter."""
        return min(self.n_steps, self.steps // self.n_envs)

    @property
    def rollout_size(self) -> int:
        return self.n_envs * self.rollout_steps

    @property
    def rollouts(self) -> int:
        return self.steps // self.rollout_size

    @property
    def total_steps(self) -> int:
        """`steps`, rounded down to whole rollouts, so that no schedule runs past its end."""
        return self.rollouts * self.rollout_size

    def times_due(self, times: int, steps: int) -> int:
        """Of `times` occasions spread evenly over the run, the last at its end, how many have come."""
        return steps * times // self.total_steps

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        if self.steps < self.n_envs:
            raise ValueError(f"steps ({self.steps:,}) must be at least n_envs ({self.n_envs:,}).")
        if self.rollout_size % self.batch_size:
            rollout = f"{self.n_envs:,} n_envs x {self.rollout_steps:,} steps"
            raise ValueError(f"batch_size ({self.batch_size:,}) must divide the rollout: {rollout}.")
        for key in ("temperature", "ent_coef"):
            if (final := getattr(self, f"final_{key}")) > getattr(self, key):
                raise ValueError(f"final_{key} ({final}) is above {key}. Lower it too.")
        if self.opponent and not (self.start_from and self.policy == "yahtzee"):
            raise ValueError("opponent needs start_from: an agent with policy: yahtzee, such as ppo.")
        if self.average_rolls and self.policy != "yahtzee":
            raise ValueError("average_rolls needs policy: yahtzee. Set average_rolls to false.")
        return self
