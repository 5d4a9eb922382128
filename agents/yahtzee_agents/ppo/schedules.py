"""The settings that change over a run. They depend on the step count alone."""

from typing import NamedTuple

from yahtzee_agents.configuration.settings import Config


class Scheduled(NamedTuple):
    """The values for one update."""

    learning_rate: float
    temperature: float
    ent_coef: float


def scheduled(config: Config, steps: int) -> Scheduled:
    """The values for the rollout that follows `steps`, taken at its middle, so that no rate is zero."""
    done = (steps / config.rollout_size + 0.5) / config.rollouts
    return Scheduled(
        learning_rate(config, done),
        falling(config.temperature, config.final_temperature, done),
        falling(config.ent_coef, config.final_ent_coef, done),
    )


def learning_rate(config: Config, done: float) -> float:
    """The rate when the share `done` of the run is done: it rises over the warm-up, then falls to zero."""
    share = done / config.warmup if done < config.warmup else (1 - done) / (1 - config.warmup)
    return config.learning_rate * max(share, 0.0)


def falling(first: float, last: float, done: float) -> float:
    """A value that falls from `first` to `last` over the run: exponentially, or linearly if `last` is 0."""
    done = min(done, 1.0)
    return float(first * (last / first) ** done if last else first * (1 - done))
