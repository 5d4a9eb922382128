"""`yahtzee sweep`."""

from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer

from yahtzee_app.cli.console import as_argument, print_json, print_table, progress_bar, say, say_stopped
from yahtzee_app.cli.options import RULES_HELP, JsonOption, SetOption, TrustOption, setting
from yahtzee_app.cli.results import REGRET, use_of_odds

if TYPE_CHECKING:
    from yahtzee_agents.training.sweeps.pools import Pool
    from yahtzee_agents.training.sweeps.record import Record, Trial
    from yahtzee_env.goals import Figure
    from yahtzee_env.migrations import Fields

EXAMPLE = "yahtzee sweep seeds --out runs/three --set steps=1M"
MAX_WORKERS = 1024


def command(
    file: Annotated[
        str | None, typer.Argument(metavar="SWEEP", help="A YAML file, or a shipped sweep: seeds, search.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder for the sweep.", show_default="runs/SWEEP"),
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Go on with the stopped sweep in this folder.")
    ] = None,
    settings: SetOption = None,
    rules: Annotated[str | None, typer.Option("--rules", metavar="RULES", help=RULES_HELP)] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            max=MAX_WORKERS,
            help="How many runs to train at once.",
            show_default="one a core",
        ),
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Train on this Ray cluster: HOST:PORT, or auto.")
    ] = None,
    trust: TrustOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train on several seeds, or search for the best settings, and rank the results."""
    from yahtzee_agents.configuration.run_files import SWEEP
    from yahtzee_agents.plugins.hooks import digest_of_copies, require_trust
    from yahtzee_agents.training import run_folder
    from yahtzee_agents.training.sweeps.plan import hook_files, read_plan
    from yahtzee_agents.training.sweeps.pools import local_pool, ray_pool
    from yahtzee_agents.training.sweeps.record import Record
    from yahtzee_env.support.files import expanded

    overrides = [*map(setting, settings or []), *([("rules", rules)] if rules else [])]
    if resume:
        folder = run_folder.resumable(expanded(resume), SWEEP, out and expanded(out))
        plan = Record.load(folder).plan
        if read_plan(file, overrides) != plan if file else overrides:
            raise typer.BadParameter("a sweep goes on as it began. Give it alone.", param_hint="--resume")
        require_trust(plan.code, folder, trust)
        copies = {}
    elif file:
        plan = read_plan(file, overrides)
        folder = expanded(out) if out else run_folder.default_folder(file)
        run_folder.require_free(folder)
        copies = hook_files(plan, file, overrides, trust)
    else:
        raise typer.BadParameter("give a YAML file, seeds or search, or --resume DIR.", param_hint="SWEEP")
    threads = plan.base.threads
    with (
        local_pool(workers, threads)
        if ray is None
        else ray_pool(ray, workers, threads, plan.base.device) as pool,
        run_folder.locked(folder) if resume else run_folder.claimed(folder),
    ):
        run_folder.write_files(folder, copies)
        record = Record.load(folder) if resume else Record(plan=plan, hooks=digest_of_copies(folder))
        _drive(record, folder, pool)
    _show(record, folder, as_json)


def _drive(record: "Record", folder: Path, pool: "Pool") -> None:
    from yahtzee_agents.training.signals import Stopped
    from yahtzee_agents.training.sweeps.driver import Driver

    def done() -> float:
        return sum(fmean(run.share for run in t.runs) if t.state == "running" else 1 for t in record.trials)

    figure = record.plan.base.goal.figure
    trials = record.plan.trials
    seeds = len(record.plan.seeds)
    say(f"Trials: {trials}. Seeds for each: {seeds}. Runs at once: {pool.size}.", stderr=True)
    with progress_bar() as bar:
        task = bar.add_task("Training", total=trials, completed=int(done()))

        def report(trial: "Trial") -> None:
            bar.update(task, completed=done())
            if trial.state != "running":
                outcome = figure.written(trial.score) if trial.state == "complete" else trial.state
                say(
                    f"Trial {trial.number}: {outcome}. {trial.error or _written(trial.settings)}", stderr=True
                )

        try:
            Driver(record, folder, pool, report).run()
        except Stopped as stop:
            say_stopped(
                f"Stopped. Go on with: yahtzee sweep --resume {as_argument(folder)}{_trust_flag(record)}"
            )
            raise typer.Exit(stop.exit_code) from None


def _show(record: "Record", folder: Path, as_json: bool) -> None:
    from yahtzee_agents.training.sweeps.ranking import ranking
    from yahtzee_agents.training.sweeps.record import BEST_CONFIG
    from yahtzee_env.errors import InputError

    trials = ranking(record, folder)
    base = record.plan.base
    best = folder / BEST_CONFIG
    if trials[0]["state"] != "complete":
        raise InputError(f"Every trial failed. The first: {trials[0]['error']}")
    if as_json:
        facts = {"rules": base.rules, "games": base.evaluation_games, "seeds": record.plan.seeds}
        print_json({**facts, "sweep": str(folder), "best_config": str(best), "trials": trials})
        return
    say(f"{folder}: {base.evaluation_games:,} games for each run's best weights, under {base.rules}", "bold")
    _print_ranking(trials, base.goal.figure)
    if trials[0].get("expected_score") is not None:
        say(f"Scores are perfect play less regret. {REGRET}")
    if "average_rolls" not in record.plan.search:
        say(f"The recipe {use_of_odds(base.average_rolls, base.start_from)}.")
    say()
    say(f"Next: yahtzee train {as_argument(best)}{_trust_flag(record)}    # the best settings, on a new seed")
    say(f"      tensorboard --logdir {as_argument(folder)}")


def _trust_flag(record: "Record") -> str:
    return " --trust" if record.plan.code else ""


def _print_ranking(trials: "list[Fields]", figure: "Figure") -> None:
    if len(trials) == 1 and len(runs := trials[0]["runs"]) > 1:
        rows = [(f"seed {run['seed']}", *_figures(figure, run)) for run in runs]
        print_table(("Run", figure.title, "95% interval"), [*rows, ("mean", *_figures(figure, trials[0]))])
        say("A run's interval covers the dice only. The mean's is across seeds.")
        return
    print_table(
        ("Trial", figure.title, "95% interval", "Settings"),
        [(str(t["trial"]), *_figures(figure, t, t["state"]), _written(t["settings"])) for t in trials],
        text_columns=(0, 3),
    )
    across = trials[0]["interval_covers"] == "seeds"
    say("Intervals are across seeds." if across else "With one seed, intervals cover the dice only.")
    for trial in trials:
        if trial["error"]:
            say(f"Trial {trial['trial']} failed: {trial['error']}")


def _figures(figure: "Figure", score: "Fields", otherwise: str = "") -> tuple[str, str]:
    if not score["interval"]:
        return otherwise, ""
    return figure.written(score[figure.key]), " to ".join(map(figure.written, score["interval"]))


def _written(settings: dict[str, object]) -> str:
    """A trial's settings, written as `--set` takes them."""
    texts = {
        key: f"{value:.3g}" if isinstance(value, float) else str(value) for key, value in settings.items()
    }
    return " ".join(f"{key}={text.replace(' ', '')}" for key, text in texts.items())
