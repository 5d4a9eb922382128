"""Helpers that several test files share."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import safetensors.numpy
from hypothesis import strategies as st

from tools.tables import played_by
from yahtzee_agents import load
from yahtzee_agents.tabletop.saved import Saved, Seat
from yahtzee_agents.tabletop.table import Table
from yahtzee_env import Card, Rules
from yahtzee_env.card import possible_entries
from yahtzee_env.rules import JOKERS, LIMITS, PRESETS

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
AGENTS = ("random", "greedy", "optimal", "ppo", "to-win")
LOWER = ("three_of_a_kind", "four_of_a_kind", "full_house", "small_straight", "large_straight", "chance")
SWITCHED = (
    "official,upper_threshold=1,upper_bonus=1000,yahtzee_bonus=0,full_house=0",
    "mohtzee,joker=forced,upper_threshold=105,yahtzee_bonus=7",
)
_TINY = "n_envs=16 n_steps=4 batch_size=32 threads=1 validations=1 validation_games=20 evaluation_games=20"
TINY = ["--steps", "256", *(f"--set={setting}" for setting in _TINY.split())]  # flags for a run of no time


def card_with_open(*names, rules="official", **filled):
    """A card whose other boxes hold `filled`, or else their lowest possible entry."""
    rules = Rules(rules)
    lowest = {name: possible_entries(rules, name)[0] for name in rules.boxes if name not in names}
    return Card.of(lowest | filled, rules)


def box_action(name, rules="official"):
    return 2 ** Rules(rules).dice + Rules(rules).boxes.index(name)


@st.composite
def starts(draw, rules):
    """Reset options for any position. Half have five alike, and most a filled `yahtzee` box."""
    rules = Rules(rules)
    names = draw(st.permutations(rules.boxes))
    open_ = set(names[: draw(st.integers(1, len(names)))])
    if len(open_) > 1 and draw(st.integers(0, 3)):
        open_.discard("yahtzee")
    card = {name: draw(st.sampled_from(possible_entries(rules, name))) for name in names if name not in open_}
    face = st.integers(1, 6)
    dice = draw(
        st.lists(face, min_size=rules.dice, max_size=rules.dice) | face.map(lambda f: [f] * rules.dice)
    )
    return {"card": card, "dice": dice, "rolls_left": draw(st.integers(0, rules.rerolls))}


@st.composite
def switched(draw, most_boxes=20):
    """Any preset, with a random choice of its boxes and random values of its switches."""
    name = draw(st.sampled_from(sorted(PRESETS)))
    values = {"joker": st.sampled_from(JOKERS)} | {
        key: st.integers(*limits) for key, limits in LIMITS.items()
    }
    switches = {key: draw(values[key]) for key in (*PRESETS[name].takes, "rolls")}
    boxes = draw(st.permutations(Rules(name).boxes))[: draw(st.integers(1, most_boxes))]
    if "joker" in switches and draw(st.booleans()):
        boxes = {*boxes[1:], "yahtzee"}
    return Rules(name, boxes=boxes, **switches)


def python(*arguments, env=None, cwd=None, executable=sys.executable, check=True):
    """Runs a new interpreter, and returns the finished process with its output as bytes."""
    done = subprocess.run(
        [executable, *map(str, arguments)],
        capture_output=True,
        env=os.environ | (env or {}),
        cwd=cwd,
        timeout=400,
    )
    assert not check or done.returncode == 0, done.stderr.decode(errors="replace")
    return done


@contextmanager
def launched(*arguments, **keywords):
    """The command in a process of its own, which does not outlive the block."""
    command = [sys.executable, "-m", "yahtzee_app", *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **keywords
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, process=None):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + 200
    while not (value := condition()):
        assert process is None or process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def tensors(path):
    return {name: array.tobytes() for name, array in safetensors.numpy.load_file(path).items()}


def curves(run):
    """Each curve's steps and values, as TensorBoard reads them."""
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(str(run / "tensorboard")).Reload()
    return {tag: [(p.step, p.value) for p in events.Scalars(tag)] for tag in events.Tags()["scalars"]}


def plain(value):
    """Nested arrays as nested lists, which `==` can compare."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return np.asarray(value).tolist()


def table_of(*names, rules="official", **fields):
    """A new table. A name in `AGENTS` is an agent's, and any other a person's."""
    seats = [Seat(name=n, person=n not in AGENTS, agent=n if n in AGENTS else None) for n in names]
    return Table(Saved(rules=rules, seats=seats, **fields))


def played_out(table, agent="optimal"):
    """The table once that agent has made every move for its people."""
    return played_by([load(agent, table.game.rules)] * len(table.seats), table)
