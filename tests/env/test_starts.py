"""`starts`, step limits, and steps that a user's code interrupts."""

import json

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from tests.support import plain
from yahtzee_env import Rules
from yahtzee_env.wrappers import regret_in_info

MODES = [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP]


def late(rng):
    return {"card": {"sixes": 6 * int(rng.integers(1, 6))}, "rolls_left": int(rng.integers(3))}


def both_batches(mode, **arguments):
    ours = gymnasium.make_vec("Yahtzee-v0", 3, rules="mini", autoreset_mode=mode, **arguments)
    theirs = gymnasium.make_vec("Yahtzee-v0", 3, "sync", {"autoreset_mode": mode}, rules="mini", **arguments)
    return ours, theirs


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "arguments", [{"starts": late}, {"max_episode_steps": 4}, {"max_episode_steps": 100}]
)
def test_the_batch_plays_as_single_environments_do(mode, arguments):
    ours, theirs = both_batches(mode, **arguments)
    observations, info = ours.reset(seed=[4, 5, 6])
    assert plain(observations) == plain(theirs.reset(seed=[4, 5, 6])[0])
    ends = 0
    for _ in range(40):
        actions = info["action_mask"].argmax(axis=1)
        *step, info = ours.step(actions)
        assert plain(step) == plain(theirs.step(actions)[:4])
        ends += (step[2] | step[3]).sum()
    assert ends >= 12


def test_starts_begins_every_game_that_has_no_options_and_the_seed_decides_where():
    env = gymnasium.make("Yahtzee-v0", starts=late)
    scores = [env.reset(seed=0)[1]["score"], *(env.reset()[1]["score"] for _ in range(20))]
    assert min(scores) >= 5
    assert len(set(scores)) == 5
    assert env.reset(seed=0)[1]["score"] == scores[0]
    assert env.reset(options={"rolls_left": 1})[1]["score"] == 0


@pytest.mark.parametrize(
    ("name", "starts", "message"),
    [
        ("Yahtzee-v0", {"rolls_left": 0}, "must be a function"),
        ("Yahtzee-v0", lambda rng: {"cards": ""}, "Did you mean 'card'"),
        ("Yahtzee-v0", lambda rng: "ones=1", "are a dict"),
        ("YahtzeeVersus-v0", late, "empty cards"),
    ],
)
def test_starts_that_cannot_work_are_refused(name, starts, message):
    with pytest.raises(ValueError, match=message):
        gymnasium.make(name, starts=starts).reset()


@pytest.mark.parametrize("name", ["Yahtzee-v0", "YahtzeeVersus-v0"])
def test_a_step_that_a_user_s_code_interrupts_changes_no_game(name):
    def played(failing_calls):
        calls = iter(range(10**6))

        def part(given):
            if next(calls) in failing_calls:
                raise KeyError
            return None if name == "Yahtzee-v0" else given.legal_actions()[-1]

        argument = {"starts" if name == "Yahtzee-v0" else "opponent": part}
        envs = gymnasium.make_vec(name, 4, rules="mini", autoreset_mode="same-step", **argument)
        _, info = envs.reset(seed=0)
        steps, failures = [], 0
        while len(steps) < 30:
            try:
                *step, info = envs.step(info["action_mask"].argmax(axis=1))
                steps.append(plain(step))
            except (KeyError, ValueError):
                failures += 1
        assert failures == len(failing_calls)
        return steps

    assert played({6, 13}) == played(set())


def test_a_spec_made_with_objects_can_be_written_as_json():
    envs = gymnasium.make_vec("Yahtzee-v0", 2, rules=Rules("mini"), autoreset_mode=AutoresetMode.SAME_STEP)
    again = gymnasium.make_vec(gymnasium.envs.registration.EnvSpec.from_json(envs.spec.to_json()))
    assert again.autoreset_mode is AutoresetMode.SAME_STEP
    assert again.rules == Rules("mini")
    single = gymnasium.make("YahtzeeVersus-v0", rules=Rules("yatzy"))
    assert json.loads(single.spec.to_json())["kwargs"]["rules"] == "yatzy"


def test_arguments_to_a_call_are_never_dropped():
    envs = gymnasium.make_vec("Yahtzee-v0", 2)
    envs.reset()
    with pytest.raises(TypeError, match="takes no arguments"):
        envs.call("action_masks", distinct_holds=False)


@pytest.mark.parametrize("kind", ["single", "match", "batch", "sync"])
def test_regret_is_that_of_the_move_that_was_played_whatever_wraps_it(kind):
    def made():
        if kind in ("single", "match"):
            return gymnasium.make({"single": "Yahtzee-v0", "match": "YahtzeeVersus-v0"}[kind])
        return gymnasium.make_vec("Yahtzee-v0", 2, "sync" if kind == "sync" else None)

    def backwards(env):
        if kind in ("single", "match"):
            return gymnasium.wrappers.TransformAction(env, lambda action: 44 - action, None)
        return gymnasium.wrappers.vector.TransformAction(env, lambda actions: 44 - actions)

    inside, outside = backwards(regret_in_info(made())), regret_in_info(backwards(made()))
    for env in (inside, outside):
        env.reset(seed=0)
    total = 0
    for action in np.arange(3, 45, 4):
        given = action if kind in ("single", "match") else np.array([action, 0])
        regret = inside.step(given)[4]["regret"]
        assert plain(outside.step(given)[4]["regret"]) == plain(regret)
        total += np.sum(regret)
    assert total > 10


def test_regret_takes_any_action_that_the_environment_takes():
    class Index:
        def __index__(self):
            return 44

    first, second = (regret_in_info(gymnasium.make("Yahtzee-v0")) for _ in range(2))
    for env in (first, second):
        env.reset(seed=0)
    assert first.step(Index())[4]["regret"] == second.step(44)[4]["regret"] > 0
