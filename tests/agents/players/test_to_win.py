"""`to-win`, against brute force on last turns, and in duels."""

import json
from collections import Counter
from functools import cache

import numpy as np
import pytest

from tests.support import DATA, box_action, card_with_open
from yahtzee_agents import evaluate, load
from yahtzee_agents.coach.advice import advise
from yahtzee_agents.evaluation.duels import play_duel
from yahtzee_agents.tabletop.judged_game import play_judged_game
from yahtzee_env import Card, Position, Rules, multiplayer, solve
from yahtzee_env.dice import KEEP_NONE, dice_tables, kept
from yahtzee_env.goals import Win
from yahtzee_env.position import Positions, standings_of
from yahtzee_env.simulation.observations import observe
from yahtzee_env.solver.chances import outlook, win_chances

pytestmark = pytest.mark.slow


def brute_force(share_of):
    """Each action's chance in a last turn, given the share of the win that its points bring."""

    @cache
    def best(position):
        return max(chance(position, action) for action in position.legal_actions())

    by_keep = {}

    def chance(position, action):
        if action >= 32:
            return share_of(position.outcomes(action)[0][1])
        key = kept(position.dice, action), position.rolls_left
        if key not in by_keep:
            by_keep[key] = sum(odds * best(after) for odds, _, after in position.outcomes(action))
        return by_keep[key]

    return chance, best


def share(ours, *theirs):
    return (ours >= max(theirs)) / (1 + theirs.count(ours))


def finished(total, rules="official"):
    """A full card with this total. Only the total matters, so it need not be a possible one."""
    return Card(Rules(rules), (0,) * (len(Rules(rules).boxes) - 1) + (total,))


def move(card, dice, rolls_left, *rivals):
    position = Position.of(card, dice, rolls_left)
    seen = Positions(
        card.rules, Positions.of(card.rules, [position]).states, standings_of([card, *rivals], 0)
    )
    return position.format_move(
        int(load("to-win", card.rules).predict(observe(Win(1 + seen.rivals), seen)[0])[0])
    )


@pytest.mark.parametrize(
    ("card", "deficits"),
    [
        (card_with_open("chance"), [24]),
        (card_with_open("chance"), [20, 20, 3]),
        (card_with_open("fours", sixes=24, fives=20, threes=9), [40]),  # only with the upper bonus
        (card_with_open("large_straight", yahtzee=50), [100]),  # only with a joker
        (card_with_open("sixes", rules="mini"), [12]),
    ],
)
def test_the_second_player_s_last_turn_is_exact(card, deficits):
    rivals = [finished(card.total + deficit, str(card.rules)) for deficit in deficits]
    chance, _ = brute_force(lambda points: share(points, *deficits))
    for dice in ("12446", "23456", "55555"):
        for rolls_left in range(3):
            position = Position.of(card, dice, rolls_left)
            advice = advise(card, position, rivals)
            expected = [chance(position, advised.action) for advised in advice]
            assert [advised.value for advised in advice] == pytest.approx(expected, abs=1e-12)
            assert expected[0] == pytest.approx(max(expected), abs=1e-12)
            assert move(card, dice, rolls_left, *rivals) == position.format_move(advice[0].action)


def test_the_first_player_s_last_turn_is_exact_against_a_rival_who_plays_to_win():
    card, rival = card_with_open("sixes"), card_with_open("fives", ones=4)

    @cache
    def share_of(points):
        _, best = brute_force(lambda theirs: share(rival.total + theirs, card.total + points))
        return 1 - sum(
            odds * best(Position.of(rival, roll))
            for odds, roll in zip(dice_tables(5).odds[KEEP_NONE], dice_tables(5).rolls, strict=True)
        )

    chance, position = brute_force(share_of)[0], Position.of(card, "12366")
    for advised in advise(card, position, [rival]):
        assert advised.value == pytest.approx(chance(position, advised.action), abs=1e-12)


def test_behind_it_takes_the_only_chance_and_ahead_the_safe_move():
    card = card_with_open("chance")
    assert move(card, "45666", 1) == "score chance"
    assert move(card, "45666", 1, finished(card.total + 28)) == "keep 5 6 6 6"
    assert move(card, "33344", 1) == "keep 4 4"
    assert move(card, "33344", 1, finished(card.total + 16)) == "score chance"


@pytest.mark.parametrize("box", ["chance", "threes", "three_of_a_kind", "full_house"])
def test_it_never_throws_away_a_sure_win(box):
    card, agent = card_with_open(box), load("to-win")
    positions = [
        Position.of(card, roll, rolls_left) for roll in dice_tables(5).rolls for rolls_left in (1, 2)
    ]
    points = [position.outcomes(box_action(box))[0][1] for position in positions]
    standings = standings_of([card, finished(0)], 0).take(np.zeros(len(positions), int))
    standings.rival_total[:, 0] = card.total + np.array(points) - 1
    seen = Positions(card.rules, Positions.of(card.rules, positions).states, standings)
    for position, enough, action in zip(
        positions, points, agent.predict(observe(Win(1 + seen.rivals), seen))[0], strict=True
    ):
        after = [position] if action >= 32 else [after for _, _, after in position.outcomes(action)]
        assert min(p.outcomes(box_action(box))[0][1] for p in after) >= enough


def test_with_the_game_decided_it_plays_for_points_and_alone_it_is_optimal():
    card = card_with_open("chance", "sixes")
    assert move(card, "12366", 2, finished(1000)) == move(card, "12366", 2) == "keep 6 6"
    assert evaluate("to-win", 200) == evaluate("optimal", 200)


def test_the_table_is_small_and_has_perfect_play_s_mean_and_spread():
    table = outlook(Rules())
    step, *weights = table.bins[table.row[-1, 0, 0]].tolist()
    points = step * np.arange(len(weights))
    mean = np.average(points, weights=weights)
    assert table.bins.nbytes < 200_000_000
    assert mean == pytest.approx(solve().expected_score, abs=0.5)
    assert np.average((points - mean) ** 2, weights=weights) ** 0.5 == pytest.approx(59.61, abs=1.5)


def test_at_the_start_each_of_n_equal_players_has_one_chance_in_n():
    starts = Positions.of(Rules(), [Position.of(Card.of(), roll) for roll in dice_tables(5).rolls])
    for players in (2, 3, 8):
        standings = standings_of([Card.of()] * players, 0).take(np.zeros(len(dice_tables(5).rolls), int))
        chances = win_chances(Rules(), starts.states, standings).max(axis=1)
        assert dice_tables(5).odds[KEEP_NONE] @ chances == pytest.approx(1 / players, abs=0.005)


@pytest.mark.parametrize(("rules", "games"), [("mini", 10_000), ("official", 8000)])
def test_it_beats_optimal_and_scores_less(rules, games):
    result = play_duel(load("to-win", rules), load("optimal", rules), games, seed=1)
    assert result["win_share"] > 0.5 + 2 * result["win_share_error"]
    assert result["mean_scores"][0] < result["mean_scores"][1]


def test_optimal_against_itself_splits_every_pair_and_ties_as_published():
    optimal = load("optimal", "free-joker")
    result = play_duel(optimal, optimal, 40_000, seed=1)
    assert result["win_share"] == 0.5
    assert result["win_share_error"] == 0
    assert result["tie_rate"] == pytest.approx(0.0068, abs=3 * result["tie_rate_error"])


def test_a_pair_is_the_two_games_that_watch_shows():
    agents = [load("to-win", "mini"), load("random", "mini")]
    for seed in range(5):
        totals = Counter()
        for order in (agents, agents[::-1]):
            totals += {order[m.seat].name: m.card_after.total for m in play_judged_game(order, seed)}
        assert play_duel(*agents, 1, seed)["mean_scores"] == [totals[agent.name] / 2 for agent in agents]


def test_the_error_is_over_the_pairs():
    agents = load("greedy", "mini"), load("random", "mini")
    shares = np.diff([n * play_duel(*agents, 2 * n, 0)["win_share"] for n in range(1, 13)], prepend=0)
    assert play_duel(*agents, 24, 0)["win_share_error"] == pytest.approx(shares.std(ddof=1) / 12**0.5) != 0


@pytest.mark.parametrize("name", ["random", "greedy", "optimal", "to-win", "ppo", DATA / "run-format-1"])
@pytest.mark.parametrize("players", [1, 3])
def test_every_agent_plays_on_pettingzoo_s_observations(name, players):
    env, agent = multiplayer.env(players, on_illegal="raise"), load(name, seed=0)
    env.reset(seed=0)
    for _ in env.agent_iter():
        observation, _, over, _, _ = env.last()
        env.step(None if over else agent.predict(observation)[0])
    assert not any(card.open_boxes for card in env.cards)


def test_the_commands(yahtzee):
    mini = ["--rules", "mini"]
    result = json.loads(yahtzee("duel", "greedy", "random", *mini, "--games", 99, "--json")[1])
    assert result["games"] == 100
    assert result["win_share"] > 0.8
    assert f"{result['win_share']:.2%} +/-" in yahtzee("duel", "greedy", "random", *mini, "--games", 99)[1]

    arguments = ["advise", *mini, "--dice", "12366", "--card", "full_house=0,large_straight=40"]
    arguments += ["--rival", "sixes=18,full_house=0,large_straight=40", "--rolls-left", 1]
    best = json.loads(yahtzee(*arguments, "--json")[1])["moves"][0]
    assert best["keep"] == [6, 6]
    assert best["win_chance"] == pytest.approx((16 + 75 / 2) / 216)
    assert "24.77%" in yahtzee(*arguments)[1]
    assert "stimate" not in yahtzee(*arguments)[1]
    assert json.loads(yahtzee(*arguments, "--json")[1])["estimate"] is False
    early = ["advise", *mini, "--dice", "12366", "--rival", ""]
    assert "Estimated chance of winning" in yahtzee(*early)[1]
    assert "They assume that everyone plays perfectly" in yahtzee(*early)[1]
    assert json.loads(yahtzee(*early, "--json")[1])["estimate"] is True
    assert "taking turns cannot give" in yahtzee(*arguments, "--rival", "")[2]
    assert "up to 7 rivals" in yahtzee(*arguments, *["--rival", ""] * 7)[2]

    watched = json.loads(yahtzee("watch", "random", "to-win", *mini, "--seed", 1, "--json")[1])
    assert watched["winners"] == [np.argmax(watched["scores"])]
    assert "Winner: to-win (seat 2)" in yahtzee("watch", "random", "to-win", *mini, "--seed", 1)[1]
