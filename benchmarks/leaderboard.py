"""Train every learner on three seeds, then print the leaderboard and draw its figure.

python -m benchmarks.leaderboard [--out FOLDER] [--plot FILE]

The same command goes on after a stop. It keeps finished runs, and resumes those of `yahtzee train`.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
YAHTZEE = [sys.executable, "-m", "yahtzee_app"]
SEEDS = (0, 1, 2)
DICE = "2026"  # the seed of the held-out games, which no setting was tuned on
RECIPES = {"PPO": "default", "model-free PPO": "model-free", "stock PPO": "baseline", "A2C": "a2c"}
EXAMPLES = {"masked DQN": "masked-dqn", "model-based planner": "planner"}


def train(folder: Path, recipe: str, seed: int, steps: str | None) -> None:
    """Finish one run, on one thread."""
    run = folder / f"{recipe}-{seed}"
    command: list[str | Path]
    if recipe in EXAMPLES.values():
        if (run / "run.json").exists() and json.loads((run / "run.json").read_bytes())["result"]:
            return
        if (run / "run.json").exists():  # an example has no checkpoints, so it starts again
            shutil.rmtree(run)
        script = ROOT / "examples" / f"{recipe.replace('-', '_')}.py"
        command = [sys.executable, script, *([steps] if steps else [])]
        command += ["--seed", str(seed), "--out", run, "--dice", DICE]
    elif (run / "config.yaml").exists():
        command = [*YAHTZEE, "train", "--resume", run]
    else:
        command = [*YAHTZEE, "train", recipe, "--seed", str(seed), "--out", run]
        command += ["--set", "threads=1", "--set", "device=cpu"]
        command += ["--steps", steps] if steps else []
    subprocess.run(command, check=True, stdout=sys.stderr, env=os.environ | {"OMP_NUM_THREADS": "1"})


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the leaderboard's runs, and print and draw it.")
    parser.add_argument("--out", type=Path, default=Path("runs/leaderboard"), help="The folder for the runs.")
    parser.add_argument("--plot", default=ROOT / "docs" / "leaderboard.png", help="The figure to write.")
    parser.add_argument("--steps", help="Steps for every run, in place of its own, for a quick try.")
    parser.add_argument("--workers", type=int, default=2, help="How many runs to train at once.")
    args = parser.parse_args()
    learners = RECIPES | EXAMPLES
    with ThreadPoolExecutor(args.workers) as pool:
        runs = [
            pool.submit(train, args.out, recipe, seed, args.steps)
            for seed in SEEDS
            for recipe in learners.values()
        ]
        for run in runs:
            run.result()
    groups = [f"{name}={args.out / recipe}-{seed}" for name, recipe in learners.items() for seed in SEEDS]
    compare = [*YAHTZEE, "compare", "optimal", *groups, "greedy", "--seed", DICE]
    subprocess.run([*compare, "--format", "markdown", "--plot", args.plot], check=True)


if __name__ == "__main__":
    main()
