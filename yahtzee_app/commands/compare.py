"""`yahtzee compare`."""

from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from yahtzee_app import options
from yahtzee_app.agents import load_agents, running_agents
from yahtzee_app.console import (
    decimals,
    print_json,
    print_table,
    print_warnings,
    say,
    showing_progress,
    spinner,
    with_error,
)
from yahtzee_app.tables import as_csv, as_markdown

if TYPE_CHECKING:
    from yahtzee_agents.comparison import Comparison, Difference, Entry
    from yahtzee_agents.reports.learning import Curve

EXAMPLE = 'yahtzee compare ppo greedy "mine=runs/mine-*" --plot curves.png'
HEADINGS = ("Agent", "Expected score", "Difference", "95% interval", "Covers")


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    CSV = "csv"
    JSON = "json"


def command(
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT...", help="Agents, or groups of runs: NAME=PATTERN. The first is the baseline."
        ),
    ],
    games: options.GamesOption = "10000",
    seed: options.SeedOption = 0,
    rules: options.RulesOption = "official",
    format_: Annotated[
        Format, typer.Option("--format", case_sensitive=False, help="Of the table.")
    ] = Format.TEXT,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the runs' learning curves: .png, .svg or .pdf.")
    ] = None,
    sample: options.SampleOption = False,
    mask: options.MaskOption = None,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Play agents on the same dice, and give their differences with intervals."""
    from yahtzee_agents.comparison import compare, read_groups
    from yahtzee_env.files import writable

    count, names = options.game_count(games), read_groups(agents)
    plot = plot and writable(plot, "--plot", ".png", ".svg", ".pdf")
    with running_agents():
        with spinner():
            loaded = iter(load_agents([*chain(*names.values())], rules, trust, sample, mask))
            groups = {name: [next(loaded) for _ in group] for name, group in names.items()}
            curves = _curves(names) if plot else {}
        with showing_progress("Playing") as progress:
            result = compare(groups, count, seed, progress)
    if as_json or format_ is Format.JSON:
        print_json(result)
    elif format_ is Format.CSV:
        print(as_csv([_record(result, entry) for entry in _ranked(result)]), end="")
    else:
        _print(result, format_)
    print_warnings(result["warnings"])
    if plot:
        _plot(plot, result, curves)


def _ranked(result: "Comparison") -> "list[Entry]":
    return sorted(result["agents"], key=lambda entry: -entry["expected_score"])


def _from_baseline(result: "Comparison", entry: "Entry") -> "Difference | None":
    pair = entry["name"], result["agents"][0]["name"]
    return next((d for d in result["differences"] if (d["name"], d["baseline"]) == pair), None)


def _print(result: "Comparison", format_: Format) -> None:
    baseline, rows = result["agents"][0], []
    for entry in _ranked(result):
        runs, difference = len(entry["members"]), _from_baseline(result, entry)
        name = entry["name"] + f" ({runs} runs)" * (runs > 1)
        score = with_error(entry["expected_score"], entry["error"])
        gap, span = "baseline", ""
        if difference:
            digits, (low, high) = decimals(difference["error"]), difference["interval"]
            gap, span = f"{difference['difference']:+.{digits}f}", f"{low:+.{digits}f} to {high:+.{digits}f}"
        covers = (difference or entry)["interval_covers"]
        rows.append((name, score, gap, span, "dice only" if covers == "dice" else "seeds too"))
    members = [member for entry in result["agents"] for member in entry["members"]]
    modes = {m["mode"]: [other["agent"] for other in members if other["mode"] == m["mode"]] for m in members}
    usual = max(modes, key=lambda mode: len(modes[mode]))
    notes = [
        f"{result['games']:,} games each under {result['rules']}, on the same dice, seed {result['seed']}.",
        f"Scores are from regret, with standard errors. Differences are from {baseline['name']}.",
        f"Moves: {usual}"
        + "".join(f"; for {', '.join(who)}: {mode}" for mode, who in modes.items() if mode != usual)
        + ".",
        *(
            f"{m['agent']} forfeited {m['illegal_moves']:,} illegal moves."
            for m in members
            if m["illegal_moves"]
        ),
    ]
    if format_ is Format.MARKDOWN:
        print(as_markdown(HEADINGS, rows, notes, text_columns=(0, 4)))
        return
    print_table(HEADINGS, rows, text_columns=(0,))
    say()
    for note in notes:
        say(note)


def _record(result: "Comparison", entry: "Entry") -> dict[str, str | float | None]:
    difference, members = _from_baseline(result, entry), entry["members"]
    return {
        "agent": entry["name"],
        "runs": len(members),
        "expected_score": entry["expected_score"],
        "error": entry["error"],
        "low": entry["interval"][0],
        "high": entry["interval"][1],
        "covers": entry["interval_covers"],
        "baseline": result["agents"][0]["name"],
        "difference": difference["difference"] if difference else None,
        "difference_low": difference["interval"][0] if difference else None,
        "difference_high": difference["interval"][1] if difference else None,
        "difference_covers": difference["interval_covers"] if difference else None,
        "mode": "; ".join(dict.fromkeys(member["mode"] for member in members)),
        "illegal_moves": sum(member["illegal_moves"] for member in members),
        "rules": result["rules"],
        "games": result["games"],
        "seed": result["seed"],
    }


def _curves(groups: dict[str, list[str]]) -> "dict[str, list[Curve]]":
    from yahtzee_agents.loading import run_folder
    from yahtzee_agents.reports.learning import curve_of

    curves = {
        name: [
            curve for agent in group if (run := run_folder(agent)) and (curve := curve_of(run)) is not None
        ]
        for name, group in groups.items()
    }
    if not any(curves.values()):
        raise typer.BadParameter("none of these is a run folder with a learning curve.", param_hint="--plot")
    return {name: group for name, group in curves.items() if group}


def _plot(path: Path, result: "Comparison", curves: "dict[str, list[Curve]]") -> None:
    from yahtzee_agents.reports.learning import learning_curves
    from yahtzee_env.files import write_atomically

    optimum = result["optimal_score"]
    others = (entry for entry in _ranked(result) if entry["name"] not in curves)
    levels = {entry["name"]: entry["expected_score"] for entry in others if entry["expected_score"] < optimum}
    write_atomically(path, learning_curves(curves, levels, optimum, path.suffix[1:].lower()))
    say(f"Saved {path}", stderr=True)
