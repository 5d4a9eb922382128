"""A training run from end to end: begun or resumed, stopped safely, and evaluated."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NotRequired, cast

from yahtzee_agents.configuration.recipes import as_yaml
from yahtzee_agents.configuration.run_files import BEST, CHECKPOINT, CONFIG, FIRST_PHASE, LAST
from yahtzee_agents.configuration.settings import MACHINE_KEYS, Config
from yahtzee_agents.evaluation.duels import Duel
from yahtzee_agents.evaluation.results import Evaluation
from yahtzee_agents.network.checkpoints import Checkpoint, Progress
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.plugins.faults import HookError
from yahtzee_agents.plugins.hooks import NO_HOOKS, Hooks, files_of, run_files_of
from yahtzee_agents.ppo.algorithm import DivergedError
from yahtzee_agents.training import run_folder
from yahtzee_agents.training.preflight import decided, require_machine
from yahtzee_agents.training.run_plan import Name, RunPlan, plan_run
from yahtzee_agents.training.signals import StopRequest
from yahtzee_agents.training.tasks import Task, task_for
from yahtzee_agents.training.trainer import Trainer
from yahtzee_agents.training.warm_start import starting_weights
from yahtzee_env.errors import Argument, InputError

Report = Callable[[Progress], None]  # called after each update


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
    **settings: object,
) -> Trained:
    """Train a PPO agent in a run folder, and evaluate its best weights, as `yahtzee train` does.

    Args:
        config: A recipe's name or a YAML file. Without it, the recipe is `default`.
        out: A new folder for the run. Without it, one is made under `runs/`.
        resume: The folder of a stopped run to go on with.
        trust: Whether to run the code that a run's folder names, to resume it, repeat it or start from it.
        **settings: Any config keys, which override the config's, such as `steps=1_000_000`. A hook, such as
            `actor` or `reward`, may be the object itself.

    Returns:
        What `evaluate` returns, with `run` (the folder), `steps` and `steps_per_second`.
    """
    return carry_out(plan_run(config, out, resume, settings.items(), trust))


def carry_out(plan: RunPlan, report: Report = lambda progress: None) -> Trained:
    """Begin or resume the run that was planned."""
    return (resume if plan.resuming else begin)(plan.config, plan.folder, report, plan.hooks, plan.trust)


def begin(
    config: Config,
    folder: Path,
    report: Report = lambda progress: None,
    hooks: Hooks = NO_HOOKS,
    trust: bool = False,
) -> Trained:
    """Train in a new folder. A config that cannot work is refused before anything is written."""
    weights = starting_weights(config)
    require_machine(config)
    config = decided(config)
    task = task_for(config, hooks, trust)
    run_files_of(hooks)
    files = files_of(hooks) | {CONFIG: as_yaml(config).encode()}
    try:
        with run_folder.claimed(folder), _saying_what_is_kept(folder):
            run_folder.write_files(folder, files)
            return _complete(task, folder, weights, report)
    except HookError:
        if not (folder / LAST).exists():  # nothing has been learned
            run_folder.clear(folder)
        raise


def resume(
    config: Config,
    folder: Path,
    report: Report = lambda progress: None,
    hooks: Hooks = NO_HOOKS,
    trust: bool = False,
) -> Trained:
    """Go on from the folder's checkpoint. A finished run is only evaluated."""
    require_machine(config)
    with run_folder.locked(folder), _saying_what_is_kept(folder):
        if not (folder / CHECKPOINT).exists():
            if (folder / BEST).exists() or (folder / LAST).exists():
                raise InputError(f"{folder} has no {CHECKPOINT}. ", *_start_from(folder))
            # It was stopped in its first phase, or killed as it began.
            task = task_for(decided(config), hooks, trust)
            return _complete(task, folder, starting_weights(config), report)
        checkpoint = Checkpoint.load(folder / CHECKPOINT)
        _require_same(config.sized(), checkpoint.config, folder)
        if checkpoint.progress.is_finished(config):
            return _evaluated(task_for(config, hooks, trust), folder, checkpoint.progress)
        task = task_for(decided(config, checkpoint.config), hooks, trust)
        run_files_of(hooks)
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
    trainer = Trainer(task, folder, start or first_weights(task, folder))
    return _evaluated(task, folder, _run(trainer, report))


def first_weights(task: Task, folder: Path) -> Weights | None:
    """Train the frozen policy that a goal's own is built on, if it has one, or go on with that.

    This is a run within the run's folder. It writes no curves, so that those in the folder are the goal's.
    """
    if (first := task.first_phase()) is None:
        return None
    steps = f"{first.config.total_steps:,}"
    logging.getLogger(__name__).warning("First learning to play for points, for %s steps.", steps)
    (folder := folder / FIRST_PHASE).mkdir(exist_ok=True)
    checkpoint = Checkpoint.load(folder / CHECKPOINT) if (folder / CHECKPOINT).exists() else None
    _run(Trainer(first, folder, checkpoint, curves=False), lambda progress: None)
    return Weights.load(folder / BEST)


def _run(trainer: Trainer, report: Report) -> Progress:
    """The training loop. A signal lets the update in hand finish, and raises once that is saved."""
    with trainer, StopRequest() as request:
        while not (trainer.finished or request.stop):
            trainer.update()
            if not request.stop:  # the terminal may be gone
                report(trainer.progress)
        if request.stop:
            trainer.save()
            for warning in trainer.progress.warnings:
                request.stop.add_note(warning)
            raise request.stop
    return trainer.progress


def _evaluated(task: Task, folder: Path, progress: Progress) -> Trained:
    run = {"run": str(folder), "steps": progress.steps, "steps_per_second": progress.steps / progress.seconds}
    result = cast(Trained, run | task.evaluate(folder))
    result["warnings"] += progress.warnings
    return result


def _require_same(config: Config, saved: Config, folder: Path) -> None:
    for key, value in saved.model_dump(exclude=set(MACHINE_KEYS)).items():
        if getattr(config, key) != value:
            raise InputError(
                f"{folder} began with {key}: {value}, and cannot go on with {getattr(config, key)}. "
                f"Only {', '.join(MACHINE_KEYS)} may change. ",
                *_start_from(folder),
            )


def _start_from(folder: Path) -> tuple[str, Argument]:
    return "A new run can take its weights: ", Argument("start_from", str(folder))
