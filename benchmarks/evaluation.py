"""Exact evaluation's cost, and whether the sampled estimates keep their promises against it."""

import json
from collections.abc import Iterator

import numpy as np

from benchmarks.measuring import Row, require, run_command
from yahtzee_agents import evaluate, load

SEEDS = range(1000, 1200)
GAMES = 10_000
Z = 1.96


def rows(tiny: bool) -> Iterator[Row]:
    rules = "mini" if tiny else "official"
    for name in ("greedy",) if tiny else ("optimal", "greedy", "ppo"):
        run = run_command("evaluate", name, "--rules", rules, "--exact", "--json")
        exact = json.loads(run.output)
        require(abs(exact["mean_score"] - exact["expected_score"]) < 1e-6, "the two exact means differ")
        cost = f"{run.seconds:.0f} s, {run.peak_megabytes:,.0f} MB"
        yield Row(f"{name}, exact mean", f"{exact['mean_score']:.4f} in {cost}")
        if name != "optimal":
            yield from coverage(name, rules, exact["mean_score"], 1000 if tiny else GAMES)


def coverage(name: str, rules: str, truth: float, games: int) -> Iterator[Row]:
    agent, variances = load(name, rules), []
    results = [dict(evaluate(agent, games, seed)) for seed in SEEDS]
    for key in ("expected_score", "mean_score"):
        means, errors = (np.array([result[k] for result in results]) for k in (key, f"{key}_error"))
        covered, pooled = np.mean(abs(means - truth) < Z * errors), np.hypot.reduce(errors) / len(SEEDS)
        require(0.91 <= covered <= 0.99, f"the intervals of {name}'s {key} cover {covered:.1%}")
        require(abs(means.mean() - truth) < 4 * pooled, f"{name}'s {key} is biased")
        yield Row(f"{name}, {key}", f"{means.mean():.4f} +/- {pooled:.4f}; intervals cover {covered:.1%}")
        variances.append(pooled**2)
    yield Row(f"{name}, raw games for each with regret", f"{variances[1] / variances[0]:,.1f}")
