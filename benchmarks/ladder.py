"""Train and score agents on the ladder of solved games, and print its table.

python -m benchmarks.ladder [AGENT...] [--tasks NAME...] [--out FOLDER]

`{task}` in an agent's name stands for each task's, as in `runs/mine-{task}`.
The same command goes on after a stop.
"""

import argparse
import sys
from pathlib import Path
from typing import Any, NamedTuple

from yahtzee_agents import evaluate
from yahtzee_env import Rules, solve
from yahtzee_env.solver.sizes import card_count

DICE = 2026  # the seed of the held-out games


class Task(NamedTuple):
    rules: str
    target: int | None = None


TASKS = {
    **{
        rules: Task(rules)
        for rules in ("mini", "upper", "yacht", "yacht-dice", "official", "yatzy", "maxi-yatzy")
    },
    "target-300": Task("official", 300),
}
RECIPES = ("model-free", "default")


def trained(recipe: str, name: str, steps: int, out: Path) -> Path:
    """The folder of a finished run. For a target, the first half of the steps learn to play for points."""
    from yahtzee_agents.ppo import train

    task = TASKS[name]
    folder = out / f"{recipe}-{name}"
    settings: dict[str, Any] = {"rules": task.rules, "steps": steps, "evaluation_games": 2}
    settings |= {"threads": 1, "device": "cpu"}
    if task.target:
        settings |= {"target": task.target, "steps": steps // 2, "average_rolls": recipe == "default"}
    if (folder / "config.yaml").exists():
        train(resume=folder)
    else:
        train("target" if task.target else recipe, folder, validations=3, validation_games=500, **settings)
    return folder


def given_up(agent: Any, task: Task, games: int) -> str:
    """What an agent gives up on a task, with its standard error: points, or percentage points of chance."""
    result = evaluate(agent, games, DICE, task.rules, target=task.target, trust=True)
    if task.target:
        lost, error = 100 * (result["optimal_chance"] - result["chance"]), 100 * (result["chance_error"] or 0)
    else:
        lost, error = result["optimal_score"] - result["expected_score"], result["expected_score_error"] or 0
    digits = 3 if error < 0.01 else 2
    return f"{lost:.{digits}f} ± {error:.{digits}f}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Print what each agent gives up on each task of the ladder.")
    parser.add_argument("agents", nargs="*", metavar="AGENT", help="Your own agents. Their code is trusted.")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS), help="The rows to make.")
    parser.add_argument("--steps", type=int, default=1_000_000, help="The budget of each run. 0 trains none.")
    parser.add_argument("--games", type=int, default=10_000, help="The games in each evaluation.")
    parser.add_argument("--out", type=Path, default=Path("runs/ladder"), help="The folder for the runs.")
    args = parser.parse_args()
    recipes = RECIPES if args.steps else ()
    headings = ["Task", "Cards", "Optimum", "random", "greedy", *recipes, *args.agents]
    print(f"| {' | '.join(headings)} |\n| --- |{' ---: |' * (len(headings) - 1)}")
    for name in args.tasks:
        task = TASKS[name]
        solution: Any = solve(task.rules, target=task.target)  # held, so that every agent shares its tables
        runs = [trained(recipe, name, args.steps, args.out / str(args.steps)) for recipe in recipes]
        cells = [given_up(agent, task, args.games) for agent in ("random", "greedy", *runs)]
        for agent in args.agents:
            try:
                cells.append(given_up(agent.replace("{task}", name), task, args.games))
            except ValueError as error:
                print(f"{name}: {error}", file=sys.stderr)
                cells.append("cannot play")
        cards = f"{card_count(Rules(task.rules)):,}" + (f" x {task.target} needs" if task.target else "")
        optimum = f"{solution.chance:.2%}" if task.target else f"{solution.expected_score:.4f}"
        print(f"| {' | '.join([name, cards, optimum, *cells])} |", flush=True)


if __name__ == "__main__":
    main()
