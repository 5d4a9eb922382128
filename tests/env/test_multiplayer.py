"""The PettingZoo environment."""

import copy

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.error import ResetNeeded
from pettingzoo.test import api_test, render_test, seed_test

from tests.support import plain
from yahtzee_env import Card, Game, Position, multiplayer
from yahtzee_env.encoding import seeding
from yahtzee_env.goals import Win
from yahtzee_env.simulation.observations import decoded

PLAYERS = [1, 2, 3, 8]
# PettingZoo's advice on dict observations, which it spares only its own games, and on its made-up option.
advice = pytest.mark.filterwarnings("ignore::UserWarning")


def finish(env, choose):
    """Who moved at each step, and what each player was paid through `last`."""
    movers, paid = [], dict.fromkeys(env.possible_agents, 0.0)
    for agent in env.agent_iter():
        observation, reward, over, _, _ = env.last()
        paid[agent] += reward
        movers += [] if over else [agent]
        env.step(None if over else choose(agent, observation))
    return movers, list(paid.values())


def last_legal(agent, observation):
    return observation["action_mask"].nonzero()[0][-1]


def with_dice(monkeypatch, by_seat):
    monkeypatch.setattr(seeding, "faces", lambda rules, key, turn, roll, seat: by_seat[seat])


@pytest.mark.slow
@advice
@pytest.mark.parametrize("players", PLAYERS)
def test_pettingzoo_s_api_test(preset, players):
    api_test(multiplayer.env(players, rules=preset), num_cycles=30)


@advice
@pytest.mark.parametrize(
    "arguments",
    [{}, {"players": 1, "observation": "dict"}, {"players": 3, "reward": "points", "observation": "dict"}],
)
def test_pettingzoo_s_tests_of_whole_games_seeds_and_rendering(arguments):
    api_test(multiplayer.env(rules="mini", **arguments), num_cycles=200)
    seed_test(lambda: multiplayer.env(**arguments), num_cycles=50)
    render_test(lambda render_mode: multiplayer.env(render_mode=render_mode, **arguments))


@pytest.mark.parametrize("players", PLAYERS)
def test_a_player_keeps_the_move_until_it_scores_and_points_add_up(players):
    env = multiplayer.env(players, "points")
    env.reset(seed=0)
    movers, paid = finish(
        env, lambda agent, seen: 0 if env.position.rolls_left == 2 else last_legal(agent, seen)
    )
    assert movers == [agent for agent in env.possible_agents for _ in range(2)] * 13
    assert paid == [card.total for card in env.cards]
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize(
    ("sixes", "expected"),
    [
        ([1], [0]),
        ([1, 2], [-1, 1]),
        ([2, 2], [0, 0]),
        ([2, 1, 2], [0.25, -0.5, 0.25]),
        ([1, 1, 1], [0, 0, 0]),
        ([0, 0, 0, 0, 0, 0, 0, 1], [-1 / 7] * 7 + [1]),
        ([1, 1, 1, 0, 0, 0, 0, 0], [5 / 21] * 3 + [-1 / 7] * 5),
    ],
)
def test_the_outcome_is_zero_sum_and_ties_share(monkeypatch, sixes, expected):
    with_dice(monkeypatch, [(*[6] * count, 1, 1, 2, 2, 3)[:5] for count in sixes])
    env = multiplayer.env(len(sixes), rules="mini")
    env.reset()
    assert finish(env, last_legal)[1] == pytest.approx(expected)


@pytest.mark.parametrize("players", PLAYERS)
def test_each_player_s_joker_goes_by_its_own_card(monkeypatch, players):
    with_dice(monkeypatch, [(4,) * 5] * players)
    env = multiplayer.env(players, "points", on_illegal="raise")
    env.reset()
    for seat in range(players):
        env.step(44 if seat % 2 else 43)  # chance, or yahtzee
    for seat in range(players):
        boxes = env.last()[0]["action_mask"][32:].nonzero()[0].tolist()
        assert boxes == (list(range(12)) if seat % 2 else [3])
        env.step(35)
        assert env.rewards[f"player_{seat}"] == (20 if seat % 2 else 120)


def test_a_player_sees_its_solitaire_vector_and_the_others_in_playing_order():
    env, alone = multiplayer.env(3), gymnasium.make("Yahtzee-v0")
    env.reset(seed=5)
    assert env.last()[0]["observation"][:78].tolist() == alone.reset(seed=5)[0].tolist()
    for action in (44, 43, 37, 36):
        env.step(action)
    totals = [card.total for card in env.cards]
    seen = decoded(Win(3), env.rules, env.observe("player_1")["observation"][None])
    assert seen[0] == env.position
    assert seen.standings.seat[0] == 1
    assert seen.standings.total[0] == totals[1]
    assert seen.standings.rival_total.tolist() == [[totals[2], totals[0]]]
    assert (2**13 - 1 - seen.standings.rival_open).tolist() == [[1 << 5, 1 << 12 | 1 << 4]]


def test_a_waiting_player_sees_no_dice_to_come_and_seats_share_none():
    first, second = multiplayer.env(), multiplayer.env()
    first.reset(seed=1)
    second.reset(seed=2)
    assert plain(first.observe("player_1")) == plain(second.observe("player_1"))
    rolls = []
    for _ in range(26):
        rolls.append(first.position.dice)
        first.step(last_legal(None, first.last()[0]))
    assert sum(a == b for a, b in zip(rolls[::2], rolls[1::2], strict=True)) < 3


def test_an_illegal_move_is_forfeited_or_raises_and_changes_nothing():
    lenient, strict = (multiplayer.env(on_illegal=mode) for mode in ("forfeit", "raise"))
    for env in (lenient, strict):
        env.reset(seed=0)
        env.step(0)
        env.step(0)
    lenient.step(0)
    assert lenient.infos["player_0"]["illegal_action"] is True
    assert lenient.agent_selection == "player_1"
    other = copy.deepcopy(strict)
    for action in (0, 45, None):
        with pytest.raises(ValueError, match="Action"):
            strict.step(action)
    assert finish(strict, last_legal) == finish(other, last_legal)
    assert strict.cards == other.cards


@pytest.mark.parametrize("players", PLAYERS)
def test_it_draws_every_card(players):
    text, picture = (
        multiplayer.env(players, rules="yatzy", render_mode=mode) for mode in ("ansi", "rgb_array")
    )
    shapes = set()
    for env in (text, picture):
        env.reset(seed=0)
        shapes.add(np.shape(env.render()))
        finish(env, last_legal)
        shapes.add(np.shape(env.render()))
    drawn = text.render()
    assert len(shapes) == 2
    assert drawn.count("Total") == players
    assert "Game over" in drawn
    assert max(map(len, drawn.splitlines())) <= 80


def test_a_tie_of_eight_names_everyone_within_80_columns(monkeypatch):
    with_dice(monkeypatch, [(6, 6, 1, 2, 3)] * 8)
    env = multiplayer.env(8, rules="mini", render_mode="ansi")
    env.reset()
    finish(env, last_legal)
    drawn = env.render()
    assert f"Tied: {', '.join(env.possible_agents)}, with 12" in " ".join(drawn.split())
    assert max(map(len, drawn.splitlines())) <= 80


@pytest.mark.parametrize("players", PLAYERS[1:])
def test_in_the_engine_a_move_out_of_turn_raises_and_changes_nothing(players):
    game = Game.replay([("12345", 44)] * (players - 1), players=players)
    game.roll("66666")
    before = copy.deepcopy(vars(game))
    with pytest.raises(ValueError, match=f"seat {players - 1}'s turn"):
        game.play(43, seat=0)
    assert vars(game) == before
    assert game.card == Card.of()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"players": 0}, "from 1 to 8"),
        ({"players": 9}, "from 1 to 8"),
        ({"reward": "win"}, "outcome, points"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        multiplayer.env(**arguments)


def test_pettingzoo_makes_it_by_its_id_with_our_arguments():
    env = pettingzoo.make("aec", "yahtzee-v0", players=3, rules="mini")
    env.reset(seed=0)
    assert env.agents == ["player_0", "player_1", "player_2"]
    assert env.position.open_boxes == ("sixes", "full_house", "large_straight")
    assert type(pettingzoo.make("aec", env.metadata["name"])) is type(env)


def varied_start(rng):
    given = {"card": {"sixes": 6 * int(rng.integers(6))}, "dice": "12344", "rolls_left": int(rng.integers(3))}
    return {key: value for key, value in given.items() if rng.random() < 0.6}


def test_a_lone_player_with_starts_plays_the_games_of_solitaire():
    match = multiplayer.env(1, "points", rules="mini", starts=varied_start)
    solitaire = gymnasium.make("Yahtzee-v0", rules="mini", starts=varied_start)
    for game in range(30):
        for env in (match, solitaire):
            env.reset(seed=None if game else 5)
        over = False
        while not over:
            assert match.position == solitaire.position
            action = match.position.legal_actions()[0]
            match.step(action)
            _, _, over, _, _ = solitaire.step(action)
        assert match.cards == (solitaire.card,)


def test_every_player_begins_where_starts_says_and_a_copy_does_too():
    start = {"card": "sixes=18", "dice": "22333", "rolls_left": 1}
    env = multiplayer.env(3, rules="mini", starts=lambda rng: start)
    env.reset(seed=0)
    for _ in range(3):
        assert env.position == Position.of(Card.of("sixes=18", "mini"), "22333", 1)
        env.step(env.position.parse_move("score full_house"))
        env = copy.deepcopy(env)
    assert [card.total for card in env.cards] == [18 + 25] * 3
    assert env.position.rolls_left == 2
    assert finish(env, last_legal)[0] == env.possible_agents
