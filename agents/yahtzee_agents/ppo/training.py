"""One training run, from a config to a run folder."""

import time
from collections.abc import Callable
from pathlib import Path

import torch
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from yahtzee_agents import runs
from yahtzee_agents.config import Config
from yahtzee_agents.evaluation import Evaluation, evaluate
from yahtzee_agents.ppo.algorithm import YahtzeePPO
from yahtzee_agents.ppo.callbacks import Judge, Status
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.memory import require_memory
from yahtzee_env.solver import solve

LOG_POINTS = 200  # on each of TensorBoard's training curves
BYTES_A_STEP = 1500  # in the buffer, with its shuffled copy
BYTES_A_UNIT = 16  # a layer's output and its gradient, before and after the activation


class Trained(Evaluation):
    """The evaluation of a run's best weights, on dice that did not choose them."""

    run: str
    steps: int
    steps_per_second: float  # validation included


def train(config: Config, folder: Path, report: Callable[[Status], None] = lambda status: None) -> Trained:
    """Train in a new folder. `report` is called after each update."""
    _require_machine(config)
    torch.set_num_threads(config.threads)
    model, solution = YahtzeePPO(config), solve(config.rules)
    runs.claim(folder, config)
    model.set_logger(Logger(None, [TensorBoardOutputFormat(str(folder / runs.LOGS))]))
    began = time.perf_counter()
    try:
        model.learn(
            config.total_steps,
            Judge(config, solution, folder, report),
            log_interval=max(config.rollouts // LOG_POINTS, 1),
        )
    finally:
        model.logger.close()
    speed = model.num_timesteps / (time.perf_counter() - began)
    result = evaluate(folder, config.evaluation_games, config.seed, config.rules)
    return {"run": str(folder), "steps": model.num_timesteps, "steps_per_second": speed, **result}


def _require_machine(config: Config) -> None:
    units = sum(config.actor_layers + config.critic_layers)
    size = config.rollout_size * (BYTES_A_STEP + BYTES_A_UNIT * units)
    require_memory(size, f"A rollout of {config.rollout_size:,} steps", "Lower n_envs or n_steps.")
    try:
        torch.zeros(1, device=config.device).cpu()
    except Exception:  # torch's error differs with the kind of device
        raise InputError(
            f"Config key 'device': torch cannot use {quoted(config.device)} here. Try cpu."
        ) from None
