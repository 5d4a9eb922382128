"""`yahtzee train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from yahtzee_app.console import GETTING_READY, as_argument, print_json, progress_bar, say, spinner
from yahtzee_app.duel import print_share
from yahtzee_app.evaluate import print_scores
from yahtzee_app.options import RULES_HELP, JsonOption, SetOption, setting

if TYPE_CHECKING:
    from yahtzee_agents.config import Config
    from yahtzee_agents.ppo.training import Trained

EXAMPLE = "yahtzee train model-free --out runs/mine --steps 2M --set learning_rate=3e-3"


def command(
    config: Annotated[
        str | None,
        typer.Argument(
            metavar="CONFIG",
            help="A YAML file, or a recipe: default, model-free, baseline, champion, yatzy, versus.",
            show_default="default",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A new folder for the run.", show_default="runs/CONFIG")
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Go on with the stopped run in this folder.")
    ] = None,
    steps: Annotated[str | None, typer.Option(metavar="N", help="How many steps: 2000000 or 2M.")] = None,
    settings: SetOption = None,
    rules: Annotated[str | None, typer.Option("--rules", metavar="RULES", help=RULES_HELP)] = None,
    seed: Annotated[
        int | None, typer.Option(help="For the first weights, the dice and the exploration.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Train a PPO agent, and measure it against perfect play."""
    from yahtzee_agents import runs
    from yahtzee_agents.recipes import read_config
    from yahtzee_env.files import expanded

    flags = [
        (key, value)
        for key, value in (("steps", steps), ("rules", rules), ("seed", seed))
        if value is not None
    ]
    if resume:
        folder = runs.resumable(expanded(resume), runs.CONFIG, out and expanded(out))
        config = config or str(folder / runs.CONFIG)
    else:
        config = config or "default"
        folder = expanded(out) if out else runs.default_folder(config)
        runs.require_free(folder)
    chosen = read_config(config, [*map(setting, settings or []), *flags])
    result = _train(chosen, folder, resuming=resume is not None)
    if as_json:
        print_json(result)
        return
    say(f"Trained for {result['steps']:,} steps, at {result['steps_per_second']:,.0f} a second.")
    if "duel" in result:
        rival = "its solitaire policy" if chosen.opponent == "self" else chosen.opponent
        print_share(str(folder), rival, result["duel"])
    else:
        print_scores(str(folder), result)
    agent = as_argument(folder) + ("" if chosen.rules == "official" else f" --rules {chosen.rules}")
    say()
    say(f"Next: yahtzee duel {agent} optimal" if chosen.opponent else f"Next: yahtzee evaluate {agent}")
    say(f"      yahtzee watch {agent}")
    say(f"      tensorboard --logdir {as_argument(folder)}")


def _train(config: "Config", folder: Path, resuming: bool) -> "Trained":
    with spinner("Loading torch"):
        from yahtzee_agents.checkpoints import Progress
        from yahtzee_agents.ppo.training import begin, resume
        from yahtzee_agents.stopping import Stopped

    total, shown = config.total_steps, None
    with progress_bar() as bar:
        task = bar.add_task(GETTING_READY, total=None)

        def report(progress: Progress) -> None:
            nonlocal shown
            words = ", win share {:.2%}" if config.opponent else ", score {:.2f}"
            score = "" if progress.latest_score is None else words.format(progress.latest_score)
            text = f"{progress.steps:,} of {total:,} steps{score}"
            if bar.tasks[0].total is None:  # or a resumed run's past steps would count towards its speed
                bar.reset(task, total=total, completed=progress.steps)
            bar.update(task, description=text, completed=progress.steps)
            if bar.disable and progress.latest_score != shown:  # a log gets a line for each validation
                say(f"{text}, {progress.seconds * (total / progress.steps - 1):.0f} s left", stderr=True)
            shown = progress.latest_score

        try:
            return (resume if resuming else begin)(config, folder, report)
        except Stopped as stop:
            say(f"Stopped and saved. Go on with: yahtzee train --resume {as_argument(folder)}", stderr=True)
            raise typer.Exit(stop.exit_code) from None
