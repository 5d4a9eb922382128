"""`yahtzee compare`."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from yahtzee_app.cli import options
from yahtzee_app.cli.agent_arguments import running_agents
from yahtzee_app.cli.console import (
    print_json,
    print_table,
    print_warnings,
    say,
    showing_progress,
    spinner,
    with_error,
)
from yahtzee_app.cli.formats import as_csv, as_latex, as_markdown
from yahtzee_app.cli.results import REGRET, names_by_fact, origin_notes

if TYPE_CHECKING:
    from yahtzee_agents.evaluation.comparison import Comparison
    from yahtzee_agents.evaluation.differences import Difference, Entry
    from yahtzee_agents.evaluation.groups import Groups
    from yahtzee_env.goals import Figure

EXAMPLE = 'yahtzee compare ppo greedy "mine=runs/mine-*" --plot curves.png'
HEADINGS = ("Difference", "95% interval", "Covers")


class Format(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    LATEX = "latex"
    CSV = "csv"
    JSON = "json"


def command(
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT",
            help="Agents as for evaluate, recorders' folders, --log files, or groups of runs as "
            "NAME=PATTERN. The first is the baseline.",
        ),
    ],
    games: options.GamesOption = "10000",
    seed: options.SeedOption = 0,
    rules: options.AgentRulesOption = None,
    format_: Annotated[
        Format,
        typer.Option(
            "--format",
            metavar="FORMAT",
            case_sensitive=False,
            help="How to print the table: text, markdown, latex, csv or json.",
        ),
    ] = Format.TEXT,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the runs' learning curves in a .png, .svg or .pdf file."),
    ] = None,
    target: options.TargetOption = None,
    sample: options.SampleOption = False,
    mask: options.MaskOption = None,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Play agents on the same dice, and give their differences with intervals.

    Scores are from regret, as in evaluate. A run folder plays its best weights.
    """
    from yahtzee_agents.evaluation.comparison import compare_groups, curves_for
    from yahtzee_agents.evaluation.differences import best_first
    from yahtzee_agents.evaluation.groups import load_groups
    from yahtzee_env.goals import goal_of

    count = options.game_count(games)
    goal = goal_of(target)
    figure = goal.figure
    with running_agents():
        with spinner():
            groups = load_groups(agents, rules, trust, sample, mask, target)
            curves = curves_for(plot, groups, goal)
        with showing_progress("Playing") as progress:
            result = compare_groups(groups, count, seed, goal, progress)
    entries = best_first(result["agents"], figure)
    if as_json or format_ is Format.JSON:
        print_json(result)
    elif format_ is Format.CSV:
        print(as_csv([_record(result, entry, figure) for entry in entries]), end="")
    else:
        measure = figure.title + (", %" if figure.is_chance else "")
        rows = [_row(result, entry, figure) for entry in entries]
        _print(("Agent", measure, *HEADINGS), rows, _notes(result, groups, figure), format_)
    print_warnings(result["warnings"])
    if curves:
        curves.draw(result)
        say(f"Saved {curves.path}", stderr=True)


def _from_baseline(result: "Comparison", entry: "Entry") -> "Difference | None":
    pair = entry["name"], result["agents"][0]["name"]
    return next((d for d in result["differences"] if (d["name"], d["baseline"]) == pair), None)


def _row(result: "Comparison", entry: "Entry", figure: "Figure") -> tuple[str, ...]:
    from yahtzee_agents.evaluation.results import number
    from yahtzee_agents.evaluation.statistics import decimals

    runs = len(entry["members"])
    name = f"{entry['name']} ({runs} runs)" if runs > 1 else entry["name"]
    unit = figure.scale
    gap, span = "baseline", ""
    if difference := _from_baseline(result, entry):
        digits = decimals(unit * difference["error"])
        low, high = (unit * end for end in difference["interval"])
        gap = f"{unit * difference['difference']:+.{digits}f}"
        span = f"{low:+.{digits}f} to {high:+.{digits}f}"
    covers = "dice only" if (difference or entry)["interval_covers"] == "dice" else "seeds too"
    return (
        name,
        with_error(unit * number(entry, figure.key), unit * entry["error"]),
        gap,
        span,
        covers,
    )


def _notes(result: "Comparison", groups: "Groups", figure: "Figure") -> list[str]:
    """What a reader needs to know beside the table."""
    from yahtzee_agents.evaluation.results import number

    members = [member for entry in result["agents"] for member in entry["members"]]
    modes = names_by_fact((member["agent"], member["mode"]) for member in members)
    usual = max(modes, key=lambda mode: len(modes[mode]))
    others = [f"for {', '.join(names)}: {mode}" for mode, names in modes.items() if mode != usual]
    played = (
        f"{result['games']:,} games each under {result['rules']}, on the same dice, seed {result['seed']}."
    )
    if len({(member["seed"], member["games"]) for member in members}) > 1:
        counts = " or ".join(f"{games:,}" for games in sorted({member["games"] or 0 for member in members}))
        seeds = ", ".join(map(str, sorted({member["seed"] or 0 for member in members})))
        played = f"{counts} games each under {result['rules']}, seed {seeds}. Only the same dice are paired."
    stored = [entry["name"] for entry in result["agents"] if any(m["stored"] for m in entry["members"])]
    return [
        played,
        *([f"Read as stored, and not played again: {', '.join(stored)}."] if stored else []),
        f"Chances are the best, {number(result, figure.best_key):.2%}, less regret, with standard errors."
        if figure.is_chance
        else f"Scores are perfect play less regret, with standard errors. {REGRET}",
        f"Differences are from {result['agents'][0]['name']}.",
        f"Moves: {'; '.join([usual, *others])}.",
        *origin_notes((name, m.agent) for name, group in groups.items() for m in group if m.agent),
        *(
            f"{member['agent']} forfeited {member['illegal_moves']:,} illegal moves."
            for member in members
            if member["illegal_moves"]
        ),
    ]


def _print(headings: tuple[str, ...], rows: list[tuple[str, ...]], notes: list[str], format_: Format) -> None:
    if written := {Format.MARKDOWN: as_markdown, Format.LATEX: as_latex}.get(format_):
        print(written(headings, rows, notes, text_columns=(0, 4)))
        return
    print_table(headings, rows, text_columns=(0,))
    say()
    for note in notes:
        say(note)


def _record(result: "Comparison", entry: "Entry", figure: "Figure") -> dict[str, str | float | None]:
    from yahtzee_agents.evaluation.results import number

    difference = _from_baseline(result, entry)
    members = entry["members"]
    return {
        "agent": entry["name"],
        "runs": len(members),
        "expected_score": entry["expected_score"],
        figure.key: number(entry, figure.key),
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
        "games": _shared(member["games"] for member in members),
        "seed": _shared(member["seed"] for member in members),
        "paired": str(difference["paired"]).lower() if difference else None,
    }


def _shared(numbers: Iterable[int | None]) -> int | str | None:
    """The one number that a group's runs have in common, or else all of them as text."""
    first, *others = different = dict.fromkeys(numbers)
    return "; ".join(map(str, different)) if others else first
