"""The loop that keeps a pool busy with legs, and records what comes back."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

from yahtzee_agents.recipes import as_yaml
from yahtzee_agents.stopping import StopRequest
from yahtzee_agents.sweeps.legs import Finish, Leg
from yahtzee_agents.sweeps.pools import Pool
from yahtzee_agents.sweeps.ranking import best_config
from yahtzee_agents.sweeps.record import BEST_CONFIG, Record, RunRecord, Trial
from yahtzee_agents.sweeps.search import next_settings, should_prune
from yahtzee_env.errors import InputError
from yahtzee_env.files import write_atomically

POLL_SECONDS = 0.2  # how soon a signal is noticed


class Driver:
    """`report` is called with each trial that has changed, once that is saved."""

    def __init__(self, record: Record, folder: Path, pool: Pool, report: Callable[[Trial], None]) -> None:
        self.record, self.folder, self._pool, self._report = record, folder, pool, report
        self._flying: dict[Future[Finish], tuple[Trial, RunRecord]] = {}

    def run(self) -> None:
        """Finish the sweep. Trials that failed before get another try, since the cause may be gone."""
        for trial in self.record.trials:
            if trial.state == "failed":
                trial.state, trial.error = "running", None
        with StopRequest() as request:
            self._save()
            while self._launch():
                done, _ = wait(self._flying, POLL_SECONDS, FIRST_COMPLETED)
                if request.stop:
                    raise request.stop
                for future in done:
                    self._land(future, *self._flying.pop(future))

    def _launch(self) -> bool:
        """Fill the pool. Returns whether any work is left."""
        while len(self._flying) < self._pool.size and (waiting := self._next_run()):
            trial, run = waiting
            try:
                leg = Leg.next_in(trial.folder(self.folder, run), self.record.config(trial, run.seed))
                self._flying[self._pool.submit(leg)] = waiting
            except InputError as error:
                self._fail(trial, error)
        return bool(self._flying)

    def _next_run(self) -> tuple[Trial, RunRecord] | None:
        """The earliest trial's hindmost run, so that its seeds keep level for pruning; else a new trial's."""
        record = self.record
        busy = {(trial.number, run.seed) for trial, run in self._flying.values()}
        for trial in record.trials:
            idle = [r for r in trial.runs if r.expected_score is None and (trial.number, r.seed) not in busy]
            if trial.state == "running" and idle:
                return trial, min(idle, key=lambda run: run.share)
        if len(record.trials) >= record.plan.trials:
            return None
        runs = [RunRecord(seed=seed) for seed in record.plan.seeds]
        record.trials.append(Trial(number=len(record.trials), settings=next_settings(record), runs=runs))
        self._save()
        return record.trials[-1], record.trials[-1].runs[0]

    def _land(self, future: Future[Finish], trial: Trial, run: RunRecord) -> None:
        if trial.state != "running":
            return
        if error := future.exception():
            self._fail(trial, error)
            return
        finish, config = future.result(), self.record.config(trial, run.seed)
        finish.store(trial.folder(self.folder, run))
        run.share = finish.progress.steps / config.total_steps
        if finish.progress.latest_score is not None:
            run.curve[config.times_due(config.validations, finish.progress.steps)] = (
                finish.progress.latest_score
            )
        if finish.evaluation:
            run.expected_score = finish.evaluation["expected_score"]
            run.expected_score_error = finish.evaluation["expected_score_error"]
        if len(trial.scores) == len(trial.runs):
            trial.state = "complete"
        elif should_prune(self.record, trial):
            trial.state = "pruned"
        self._save()
        self._report(trial)

    def _fail(self, trial: Trial, error: BaseException) -> None:
        cause = getattr(error, "cause", None) or error  # Ray wraps it, with a traceback
        text = str(cause) if isinstance(cause, InputError) else f"{type(cause).__name__}: {cause}"
        trial.state, trial.error = "failed", " ".join(text.split())
        self._save()
        self._report(trial)

    def _save(self) -> None:
        self.record.save(self.folder)
        if best := best_config(self.record):
            write_atomically(self.folder / BEST_CONFIG, as_yaml(best).encode())
