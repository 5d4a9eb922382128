"""`yahtzee train`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from yahtzee_app.console import GETTING_READY, print_json, progress_bar, say, spinner
from yahtzee_app.evaluate import print_scores
from yahtzee_app.options import RULES_HELP, JsonOption

if TYPE_CHECKING:
    from yahtzee_agents.config import Config
    from yahtzee_agents.ppo.training import Trained

EXAMPLE = "yahtzee train model-free --out runs/mine --steps 2M --set learning_rate=3e-3"


def command(
    config: Annotated[
        str,
        typer.Argument(
            metavar="CONFIG", help="A YAML file, or a recipe: default, model-free, yatzy, baseline."
        ),
    ] = "default",
    out: Annotated[
        Path | None, typer.Option(help="A new folder for the run.", show_default="runs/CONFIG")
    ] = None,
    steps: Annotated[str | None, typer.Option(metavar="N", help="How many steps: 2000000 or 2M.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override a setting. Repeat it for more."),
    ] = None,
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
    chosen = read_config(config, [*map(_setting, settings or []), *flags])
    folder = expanded(out) if out else runs.unused(Path("runs", Path(config).stem))
    runs.require_free(folder)
    result = _train(chosen, folder)
    if as_json:
        print_json(result)
        return
    say(f"Trained for {result['steps']:,} steps, at {result['steps_per_second']:,.0f} a second.")
    print_scores(str(folder), result)
    agent = _quoted(folder) + ("" if chosen.rules == "official" else f" --rules {chosen.rules}")
    say()
    say(f"Next: yahtzee evaluate {agent}")
    say(f"      yahtzee watch {agent}")
    say(f"      tensorboard --logdir {_quoted(folder)}")


def _setting(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise typer.BadParameter(f"write it like steps=2M, not {text!r}.", param_hint="--set")
    return key.strip(), value.strip()


def _quoted(folder: Path) -> str:
    """The folder as an argument. Double quotes suit cmd.exe too, and `./` tells it from a built-in agent."""
    text = f"./{folder}" if len(folder.parts) == 1 else folder.as_posix()
    return text if re.fullmatch(r"[\w./:-]+", text) else '"' + re.sub(r'(["$`\\])', r"\\\1", text) + '"'


def _train(config: "Config", folder: Path) -> "Trained":
    with spinner("Loading torch"):
        from yahtzee_agents.ppo.callbacks import Status
        from yahtzee_agents.ppo.training import train
        from yahtzee_agents.weights import BEST

    total, shown = config.total_steps, None
    with progress_bar() as bar:
        task = bar.add_task(GETTING_READY, total=None)

        def report(status: Status) -> None:
            nonlocal shown
            score = "" if status.expected_score is None else f", score {status.expected_score:.1f}"
            text = f"{status.steps:,} of {total:,} steps{score}"
            bar.update(task, description=text, completed=status.steps, total=total)
            if bar.disable and status.expected_score != shown:  # a log gets a line for each validation
                say(f"{text}, {bar.tasks[0].time_remaining or 0:.0f} s left", stderr=True)
            shown = status.expected_score

        try:
            return train(config, folder, report)
        except KeyboardInterrupt:
            kept = (
                f"The best weights so far are in {folder}." if (folder / BEST).exists() else "No weights yet."
            )
            say(f"Stopped. {kept}", stderr=True)
            raise
