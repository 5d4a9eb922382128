"""A training run from end to end: begun or resumed, stopped safely, and evaluated."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NotRequired, cast

from yahtzee_agents.configuration.recipes import as_yaml
from yahtzee_agents.configuration.run_files import BEST, CHECKPOINT, CONFIG, LAST
from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.evaluation.duels import Duel
from yahtzee_agents.evaluation.results import Evaluation
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.players.hooks import NO_HOOKS, HookError, Hooks, files_of, kept_hooks
from yahtzee_agents.ppo.algorithm import DivergedError
from yahtzee_agents.training import run_folder
from yahtzee_agents.training.checkpoints import Checkpoint, Progress
from yahtzee_agents.training.preflight import decided, require_machine, try_hooks
from yahtzee_agents.training.run_plan import Name, RunPlan, plan_run
from yahtzee_agents.training.signals import StopRequest
from yahtzee_agents.training.tasks import Task, task_for
from yahtzee_agents.training.trainer import Trainer
from yahtzee_agents.training.warm_start import starting_weights
from yahtzee_env.errors import Argument, InputError

Report = Callable[[Progress], None]  # called after each update
MAY_CHANGE = ("threads", "precision", "device", "checkpoint_seconds", "evaluation_games")  # on resuming


class Trained(Evaluation):
    """The evaluation of a run's best weights, on held-out games."""

    run: str  # its folder
    steps: int
    steps_per_second: float  # validation included
    duel: NotRequired[Duel]  # this and the next two are for a run that learned to win
    win_share: NotRequired[float]
    win_share_error: NotRequired[float | None]


def train(
    config: Name | None = None,
    out: Name | None = None,
    *,
    resume: Name | None = None,
    trust: bool = False,
    **settings: Any,
) -> Trained:
    """Train a PPO agent in a run folder, and evaluate its best weights, as `yahtzee train` does.

    Args:
        config: A recipe's name or a YAML file. Without it, the recipe is `default`.
        out: A new folder for the run. Without it, one is made under `runs/`.
        resume: The folder of a stopped run to go on with.
        trust: Whether to run the hooks that a run's folder holds, to resume it, repeat it or start from it.
        **settings: Any config keys, which override the config's, such as `steps=1_000_000`. A hook, such as
            `actor` or `reward`, may be the object itself.

    Returns:
        What `evaluate` returns, with `run` (the folder), `steps` and `steps_per_second`.
    """
    return carry_out(plan_run(config, out, resume, settings.items(), trust))


def carry_out(plan: RunPlan, report: Report = lambda progress: None) -> Trained:
    """Begin or resume the run that was planned."""
    return (resume if plan.resuming else begin)(plan.config, plan.folder, report, plan.hooks)


def begin(
    config: Config, folder: Path, report: Report = lambda progress: None, hooks: Hooks = NO_HOOKS
) -> Trained:
    """Train in a new folder. A config that cannot work is refused before anything is written."""
    weights = starting_weights(config)
    require_machine(config)
    config = decided(config)
    task = task_for(config)
    try_hooks(config, hooks)
    files = files_of(hooks) | {CONFIG: as_yaml(config).encode()}
    try:
        with run_folder.claimed(folder), _saying_what_is_kept(folder):
            run_folder.write_files(folder, files)
            # From here on it runs the copies, just as it would if it were resumed.
            in_files = {key: hook.reference for key, hook in hooks.items() if hook.code}
            task.hooks = hooks | kept_hooks(in_files, folder, trust=True)
            return _complete(task, folder, weights, report)
    except HookError:
        if not (folder / LAST).exists():  # as when a callback fails at once
            run_folder.clear(folder)
        raise


def resume(
    config: Config, folder: Path, report: Report = lambda progress: None, hooks: Hooks = NO_HOOKS
) -> Trained:
    """Go on from the folder's checkpoint. A finished run is only evaluated."""
    require_machine(config)
    with run_folder.locked(folder), _saying_what_is_kept(folder):
        if not (folder / CHECKPOINT).exists():
            if (folder / BEST).exists() or (folder / LAST).exists():
                raise InputError(f"{folder} has no {CHECKPOINT}. ", *_start_from(folder))
            # It was killed as it began.
            task = task_for(decided(config), hooks)
            return _complete(task, folder, starting_weights(config), report)
        checkpoint = Checkpoint.load(folder / CHECKPOINT)
        _require_same(config.sized(), checkpoint.config, folder)
        if checkpoint.progress.is_finished(config):
            return _evaluated(task_for(config, hooks), folder, checkpoint.progress)
        task = task_for(decided(config, checkpoint.config), hooks)
        return _complete(task, folder, checkpoint, report)


@contextmanager
def _saying_what_is_kept(folder: Path) -> Iterator[None]:
    try:
        yield
    except DivergedError as error:
        raise InputError(f"{error} {folder} keeps the last good checkpoint.") from None
    except OSError as error:
        problem = f"Cannot write to {error.filename or folder}: {error.strerror}."
        if not (folder / CONFIG).exists():
            run_folder.clear(folder)
            raise InputError(f"{problem} Fix that, then start the run again.") from None
        raise InputError(
            f"{problem} The last checkpoint is whole. Fix that, then use ", Argument("resume", str(folder))
        ) from None


def _complete(task: Task, folder: Path, start: Checkpoint | Weights | None, report: Report) -> Trained:
    """The training loop. A signal lets the update in hand finish, and raises once that is saved."""
    if start is None and (earlier := task.earlier_config()):
        logging.getLogger(__name__).warning(
            "First learning to play for points, for %s steps.", f"{earlier.total_steps:,}"
        )
        with TemporaryDirectory() as scratch:
            begin(earlier, Path(scratch))
            start = Weights.load(Path(scratch, BEST))
    with Trainer(task, folder, start) as trainer, StopRequest() as request:
        while not (trainer.finished or request.stop):
            trainer.update()
            if not request.stop:  # the terminal may be gone
                report(trainer.progress)
        if request.stop:
            trainer.save()
            for warning in trainer.progress.warnings:
                request.stop.add_note(warning)
            raise request.stop
    return _evaluated(task, folder, trainer.progress)


def _evaluated(task: Task, folder: Path, progress: Progress) -> Trained:
    run = {"run": str(folder), "steps": progress.steps, "steps_per_second": progress.steps / progress.seconds}
    result = cast(Trained, run | task.evaluate(folder))
    result["warnings"] += progress.warnings
    return result


def _require_same(config: Config, saved: Config, folder: Path) -> None:
    for key, value in saved.model_dump(exclude=set(MAY_CHANGE)).items():
        if getattr(config, key) != value:
            raise InputError(
                f"{folder} began with {key}: {value}, and cannot go on with {getattr(config, key)}. "
                f"Only {', '.join(MAY_CHANGE)} may change. ",
                *_start_from(folder),
            )


def _start_from(folder: Path) -> tuple[str, Argument]:
    return "A new run can take its weights: ", Argument("start_from", str(folder))
