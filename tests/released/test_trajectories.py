"""If one of these fails, observations, actions, rewards or dice have changed. That needs a new version."""

import gymnasium
import pytest

from tests.released.playing_on import Trace, some_legal_action

SOLITAIRE = {
    "official": "e2507a04974d4e93",
    "free-joker": "6f1d471c150822f9",
    "no-joker": "24e9d117a354131f",
    "mohtzee": "ea41ca9d37ecf7f2",
    "yatzy": "47944a1d183bfae6",
    "mini": "24a8c04ee3633aa0",
    "upper": "cfa15b32ecd440f6",
    "yacht": "742917181c94f6cd",
    "yacht-dice": "6f3a21b654e13168",
    "maxi-yatzy": "8d700a48dc5a7636",
}
TARGET = {"vector": "ef938dbaef4d3480", "dict": "4beb61371dfbc045"}
JOKER = {"card": {"sixes": 18, "yahtzee": 50}, "dice": "66666"}
OTHER_STARTS = {
    **{name: {"card": {"sixes": 18}, "dice": "66666"} for name in ("mini", "upper", "yacht", "yacht-dice")},
    "maxi-yatzy": {"card": {"sixes": 18}, "dice": "666666"},
}
VERSUS = {"outcome": "293e0a2f948cbd28", "points": "d37f2c0a35833c91"}


def record(env, start, steps):
    """Every step's whole result, a game's last included. Every other game begins at `start`."""
    trace = Trace()
    observation, info = env.reset(seed=2024)
    trace.add(observation, info)
    for step in range(steps):
        action = some_legal_action(info["action_mask"], step)
        observation, reward, terminated, truncated, info = env.step(action)
        trace.add(observation, reward, terminated, truncated, info)
        if terminated:
            trace.scores.append(info["score"])
            observation, info = env.reset(options=start if len(trace.scores) % 2 else None)
            trace.add(observation, info)
    assert len(trace.scores) >= 10
    return trace.summary()["digest"]


@pytest.mark.parametrize("rules", SOLITAIRE)
def test_yahtzee_v0_plays_as_recorded(rules):
    start = OTHER_STARTS.get(rules, JOKER)
    assert record(gymnasium.make("yahtzee_env:Yahtzee-v0", rules=rules), start, 2000) == SOLITAIRE[rules]


@pytest.mark.parametrize("observation", TARGET)
def test_yahtzee_target_v0_plays_as_recorded(observation):
    env = gymnasium.make("yahtzee_env:YahtzeeTarget-v0", target=80, observation=observation)
    assert record(env, JOKER, 2000) == TARGET[observation]


@pytest.mark.parametrize("reward", VERSUS)
def test_yahtzee_versus_v0_plays_as_recorded(reward):
    assert record(gymnasium.make("yahtzee_env:YahtzeeVersus-v0", reward=reward), None, 500) == VERSUS[reward]
