"""`yahtzee train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from yahtzee_app.cli.agent_arguments import running_agents
from yahtzee_app.cli.console import (
    GETTING_READY,
    as_argument,
    print_json,
    print_warnings,
    progress_bar,
    say,
    say_stopped,
    spinner,
)
from yahtzee_app.cli.options import RULES_HELP, JsonOption, SetOption, TargetOption, TrustOption, setting
from yahtzee_app.cli.results import print_origin, print_scores, print_win_share

if TYPE_CHECKING:
    from yahtzee_agents.training.run_plan import RunPlan
    from yahtzee_agents.training.train import Trained

EXAMPLE = "yahtzee train model-free --out runs/mine --steps 2M --set learning_rate=3e-3"
CONFIG_HELP = (
    "A YAML file of settings, or a recipe: default, strong, model-free, baseline, a2c, champion, gpu, "
    "yatzy, maxi-yatzy, versus or target. Without one, --target takes the recipe target."
)


def command(
    config: Annotated[
        str | None, typer.Argument(metavar="CONFIG", help=CONFIG_HELP, show_default="default")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A new folder for the run.", show_default="runs/CONFIG")
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Go on with the stopped run in this folder.")
    ] = None,
    steps: Annotated[
        str | None, typer.Option(metavar="N", help="How many moves to learn from, such as 2000000 or 2M.")
    ] = None,
    settings: SetOption = None,
    rules: Annotated[str | None, typer.Option("--rules", metavar="RULES", help=RULES_HELP)] = None,
    seed: Annotated[
        int | None,
        typer.Option(metavar="N", help="The seed of the first weights, the dice and the exploration."),
    ] = None,
    target: TargetOption = None,
    trust: TrustOption = False,
    as_json: JsonOption = False,
) -> None:
    """Train a PPO agent, and measure its best weights against perfect play.

    The recipes model-free, baseline and a2c learn from their games alone.
    The others also use the odds of the dice. None learns from the solver.
    """
    from yahtzee_agents.configuration.settings import NETWORK_HOOKS
    from yahtzee_agents.players.loading import weights_named
    from yahtzee_agents.training.run_plan import plan_run

    flags = {"steps": steps, "rules": rules, "seed": seed, "target": target}
    overrides = [*map(setting, settings or []), *(pair for pair in flags.items() if pair[1] is not None)]
    plan = plan_run(config, out, resume, overrides, trust)
    with running_agents():
        result = _train(plan)
    print_warnings(result["warnings"])
    if as_json:
        print_json(result)
        return
    say(f"Trained for {result['steps']:,} steps, at {result['steps_per_second']:,.0f} a second.")
    weights = weights_named(plan.folder, plan.config.rules)
    if duel := result.get("duel"):
        rival = {"self": "its solitaire policy"}.get(plan.config.opponent, plan.config.opponent)
        print_win_share(str(plan.folder), rival, duel)
        print_origin(weights)
    else:
        print_scores(str(plan.folder), result, weights)
    agent = as_argument(plan.folder)
    if plan.config.hooks(NETWORK_HOOKS):
        agent += " --trust"
    say()
    say(f"Next: yahtzee duel {agent} optimal" if duel else f"Next: yahtzee evaluate {agent}")
    say(f"      yahtzee watch {agent}")
    say(f"      tensorboard --logdir {as_argument(plan.folder)}")


def _train(plan: "RunPlan") -> "Trained":
    """Carry out the plan under a progress bar. Without a terminal, print a line for each validation."""
    from yahtzee_env.support.extras import require_extra

    require_extra("train")
    with spinner("Loading torch"):
        from yahtzee_agents.network.checkpoints import Progress
        from yahtzee_agents.training.signals import Stopped
        from yahtzee_agents.training.train import carry_out

    total = plan.config.total_steps
    figure = plan.config.goal.figure
    called = figure.key.removeprefix("expected_").replace("_", " ")
    score_shown = None

    def report(progress: Progress) -> None:
        nonlocal score_shown
        text = f"{progress.steps:,} of {total:,} steps"
        if progress.latest_score is not None:
            text += f", {called} {figure.written(progress.latest_score)}"
        if bar.tasks[0].total is None:  # or a resumed run's past steps would count towards its speed
            bar.reset(task, total=total, completed=progress.steps)
        bar.update(task, description=text, completed=progress.steps)
        if bar.disable and progress.latest_score != score_shown:
            say(f"{text}, {progress.seconds * (total / progress.steps - 1):.0f} s left", stderr=True)
        score_shown = progress.latest_score

    try:
        with progress_bar() as bar:
            task = bar.add_task(GETTING_READY, total=None)
            return carry_out(plan, report)
    except Stopped as stop:
        again = as_argument(plan.folder) + (" --trust" if plan.trust or plan.config.code else "")
        say_stopped(f"Stopped and saved. Go on with: yahtzee train --resume {again}")
        print_warnings(getattr(stop, "__notes__", []))
        raise typer.Exit(stop.exit_code) from None
