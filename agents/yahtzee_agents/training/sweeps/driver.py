"""The loop that keeps a pool busy with segments, and records what comes back."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

from yahtzee_agents.configuration.recipes import as_yaml
from yahtzee_agents.configuration.run_files import SWEEP
from yahtzee_agents.training.signals import StopRequest
from yahtzee_agents.training.sweeps.pools import Pool
from yahtzee_agents.training.sweeps.ranking import best_config
from yahtzee_agents.training.sweeps.record import BEST_CONFIG, Record, RunRecord, Trial
from yahtzee_agents.training.sweeps.search import next_settings, should_prune
from yahtzee_agents.training.sweeps.segments import Segment, SegmentResult
from yahtzee_env.errors import Argument, InputError
from yahtzee_env.support.files import NO_ROOM, write_atomically

POLL_SECONDS = 0.2  # how soon a signal is noticed


class Driver:
    """Runs a sweep to its end. `report` is called with each trial that has changed, once that is saved."""

    def __init__(self, record: Record, folder: Path, pool: Pool, report: Callable[[Trial], None]) -> None:
        self.record = record
        self.folder = folder
        self._pool = pool
        self._report = report
        self._running: dict[Future[SegmentResult], tuple[Trial, RunRecord]] = {}

    def run(self) -> None:
        """Finish the sweep. Trials that failed before get another try, since the cause may be gone."""
        for trial in self.record.trials:
            if trial.state == "failed":
                trial.state = "running"
                trial.error = None
        try:
            self._run_trials()
        except OSError as error:
            if not (error.filename and (self.folder / SWEEP).exists()):
                raise
            raise InputError(
                f"The sweep stopped at {error.filename}: {error.strerror}. Fix that, then use ",
                Argument("resume", str(self.folder)),
            ) from None

    def _run_trials(self) -> None:
        with StopRequest() as request:
            self._save()
            while self._fill_pool():
                done, _ = wait(self._running, POLL_SECONDS, FIRST_COMPLETED)
                if request.stop:
                    raise request.stop
                for future in done:
                    self._take_result(future, *self._running.pop(future))

    def _fill_pool(self) -> bool:
        """Give each free worker a segment. Returns whether any work is left."""
        while len(self._running) < self._pool.size and (waiting := self._next_run()):
            trial, run = waiting
            try:
                segment = Segment.next_in(trial.folder(self.folder, run), self.record.config(trial, run.seed))
                self._running[self._pool.submit(segment)] = waiting
            except InputError as error:
                self._fail(trial, error)
        return bool(self._running)

    def _next_run(self) -> tuple[Trial, RunRecord] | None:
        """The run to train next, from the earliest unfinished trial or else a new one.

        It is the trial's least advanced run, so that its seeds keep level for pruning.
        """
        record = self.record
        busy = {(trial.number, run.seed) for trial, run in self._running.values()}
        for trial in record.trials:
            idle = [r for r in trial.runs if r.score is None and (trial.number, r.seed) not in busy]
            if trial.state == "running" and idle:
                return trial, min(idle, key=lambda run: run.share)
        if len(record.trials) >= record.plan.trials:
            return None
        runs = [RunRecord(seed=seed) for seed in record.plan.seeds]
        record.trials.append(Trial(number=len(record.trials), settings=next_settings(record), runs=runs))
        self._save()
        return record.trials[-1], record.trials[-1].runs[0]

    def _take_result(self, future: Future[SegmentResult], trial: Trial, run: RunRecord) -> None:
        if trial.state != "running":
            return
        if error := future.exception():
            self._fail(trial, error)
            return
        result = future.result()
        config = self.record.config(trial, run.seed)
        result.store(trial.folder(self.folder, run))
        run.share = 1.0 if result.final else result.progress.steps / config.total_steps
        if result.progress.latest_score is not None:
            run.curve[config.times_due(config.validations, result.progress.steps)] = (
                result.progress.latest_score
            )
        if result.final:
            run.score, run.error, run.interval = result.final
        if len(trial.scores) == len(trial.runs):
            trial.state = "complete"
        elif should_prune(self.record, trial):
            trial.state = "pruned"
        self._save()
        self._report(trial)

    def _fail(self, trial: Trial, error: BaseException) -> None:
        cause = getattr(error, "cause", None) or error  # Ray wraps it, with a traceback
        text = str(cause) if isinstance(cause, InputError) else f"{type(cause).__name__}: {cause}"
        if isinstance(cause, OSError) and cause.errno in NO_ROOM:
            where = cause.filename or "in its temporary folder"
            text = f"A worker cannot write {where}: {cause.strerror}. Make room, then resume the sweep."
        trial.state = "failed"
        trial.error = " ".join(text.split())
        self._save()
        self._report(trial)

    def _save(self) -> None:
        self.record.save(self.folder)
        if best := best_config(self.record):
            write_atomically(self.folder / BEST_CONFIG, as_yaml(best).encode())
