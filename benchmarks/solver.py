"""The solver, beside yatzy-solver, which is in Rust. Each may use every core.

Loads and stores limit ours, since each addition or maximum reads a row that is picked from a table.
About half of the time goes to finding each roll's best box, where the look-up of the next card is scalar.
The rest backs up eight cards side by side, and the benchmark looks for vector instructions in that code.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any
from unittest.mock import patch

import gymnasium
import numba
import numpy as np
import yatzy_solver

from benchmarks.measuring import Row, interleaved, require, seconds, speed_row
from yahtzee_agents import load
from yahtzee_env import solve
from yahtzee_env.dice import dice_tables
from yahtzee_env.encoding import tables
from yahtzee_env.encoding.states import action_masks
from yahtzee_env.kernels import turn
from yahtzee_env.position import Positions
from yahtzee_env.solver import induction

VARIANT = "american+forced-joker"  # its name for `official`


def solve_afresh() -> float:
    """With the kernels compiled, but none of the tables kept."""
    for cached in (tables.tables, tables.upper_section, induction.lattice):
        cached.cache_clear()
    return solve(cache=False).expected_score


def solve_on_one_thread() -> float:
    with patch.object(numba.config, "NUMBA_NUM_THREADS", 1):
        return seconds(solve_afresh)


def vector_instructions() -> str:
    """The kinds of packed float64 arithmetic in the solver's machine code, on x86 or ARM."""
    kernel: Any = turn.value_cards
    fresh = numba.njit(kernel.py_func, _nrt=False)  # code from the cache cannot be inspected
    fresh.compile(kernel.signatures[0])
    code = fresh.inspect_asm(kernel.signatures[0])
    found = re.findall(r"\b(v?(?:add|mul|max)pd)\b.*([xyz]mm)|\b(f(?:add|mul|maxnm))\b.*(2d)", code)
    return ", ".join(sorted({" ".join(filter(None, groups)) for groups in found})) or "none found"


def mid_game(count: int) -> Positions:
    """From separate games of `greedy`, 19 moves in."""
    env, agent = gymnasium.make_vec("Yahtzee-v0", count), load("greedy")
    observations, _ = env.reset(seed=0)
    for _ in range(19):
        observations, *_ = env.step(agent.predict(observations)[0])
    positions: Positions = env.positions  # type: ignore[attr-defined]
    return positions


def peer_arrays(positions: Positions) -> tuple[Any, ...]:
    states = positions.states
    return (
        (2**13 - 1 - states.open).astype(np.uint32),
        states.upper.astype(np.uint16),
        states.bonus.astype(bool),
        dice_tables(5).roll_dice[states.roll].astype(np.uint8),
        states.rolls_left.astype(np.uint8),
    )


def rows(tiny: bool) -> Iterator[Row]:
    count, repeats = (200, 1) if tiny else (20_000, 5)
    optimum = solve_afresh()
    peers: list[Any] = []

    def build() -> None:
        peers[:] = [yatzy_solver.Solver.build(yatzy_solver.Variant(VARIANT))]

    ours, theirs = interleaved([partial(seconds, solve_afresh), partial(seconds, build)], repeats)
    require(abs(optimum - peers[0].state_value("upper 0 | filled -")) < 1e-9, "the optima differ")
    yield Row("Solving official, s (yatzy-solver)", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}x")

    yield Row("The same on one thread, s", f"{interleaved([solve_on_one_thread], repeats)[0]:.2f}")
    yield Row("Vector instructions in the solver", vector_instructions())

    positions = mid_game(count)
    our_values = partial(solve().action_values, positions)
    their_values = partial(peers[0].option_values_batch, *peer_arrays(positions))
    legal = np.where(action_masks(positions.rules, positions.states), our_values(), np.nan)
    listed = their_values()[1]
    same = np.allclose(
        np.sort(legal)[:, : listed.shape[1]], np.sort(listed), rtol=0, atol=1e-9, equal_nan=True
    )
    require(same, "the values of moves differ")
    ours, theirs = interleaved(
        [partial(seconds, our_values), partial(seconds, their_values)], 2 * repeats - 1
    )
    yield speed_row("Values of all moves, positions/s (yatzy-solver)", count / ours, count / theirs)
