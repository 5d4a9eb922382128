"""Values, probabilities, single games, chosen starts, and the cards that a function may ask for."""

import gymnasium
import numpy as np
import pytest

from tests.support import DATA, card_with_open
from yahtzee_agents import duel, evaluate, load
from yahtzee_agents.tabletop.judged_game import play_judged_game
from yahtzee_env import Card, Position, solve

OPENING = Position.of(Card.of(), "11666")


def mid_game(rules="official", steps=17):
    envs = gymnasium.make_vec("Yahtzee-v0", 200, rules=rules)
    observations, _ = envs.reset(seed=0)
    agent = load("greedy", rules)
    for _ in range(steps):
        observations, *_ = envs.step(agent.predict(observations)[0])
    return observations, envs.positions


def test_an_observation_gives_its_position_back(preset):
    observations, positions = mid_game(preset, steps=4)
    assert [Position.from_observation(row, preset) for row in observations] == list(positions)
    for wrong in (observations, observations[0][::-1], "dice"):
        with pytest.raises(ValueError, match="observation"):
            Position.from_observation(wrong, preset)


def test_the_solver_values_cards_positions_and_batches():
    solution = solve()
    only_chance = card_with_open("chance")
    assert solution.value(Card.of()) == solution.expected_score
    assert solution.value(only_chance) == pytest.approx(70 / 3)  # each die is worth 14/3 with three rolls
    assert solution.value(only_chance.fill("chance", "12345")) == 0
    assert solution.value(Position.of(only_chance, "11666", 1)) == pytest.approx(18 + 2 * 3.5)
    assert solution.value([OPENING, Position.of(only_chance, "11666", 0)])[1] == 20
    with pytest.raises(ValueError, match="under mini"):
        solution.value(Card.of(rules="mini"))


@pytest.mark.parametrize("name", ["ppo", "optimal", "random", "ppo-to-win"])
def test_probabilities_cover_the_mask_and_favour_the_move_that_is_played(name):
    observations, positions = mid_game()
    agent = load(name)
    chances = agent.action_probabilities(positions)
    assert chances.sum(axis=1) == pytest.approx(1)
    assert set(np.flatnonzero(chances[0])) <= set(positions[0].legal_actions())
    assert agent.action_probabilities(positions[0]) == pytest.approx(chances[0], abs=1e-4)
    if name != "random":
        assert chances.argmax(axis=1).tolist() == agent.predict(observations)[0].tolist()


def test_the_shipped_critic_is_near_the_exact_values_and_the_solver_s_agents_have_none():
    _, positions = mid_game()
    assert np.abs(load("ppo").value(positions) - solve().value(positions)).mean() < 2
    assert isinstance(load("ppo").value(OPENING), float)
    with pytest.raises(ValueError, match="no critic"):
        load("greedy").value(OPENING)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["run-format-1", "mlp-format-1.safetensors"])
def test_the_numpy_critic_gives_the_torch_critic_s_points(source):
    from yahtzee_agents.players.loading import weights_named
    from yahtzee_agents.training.export import as_sb3_model

    _, positions = mid_game()
    in_torch = load(as_sb3_model(weights_named(DATA / source, "official"))).value(positions)
    assert load(DATA / source).value(positions) == pytest.approx(in_torch, abs=1e-3)


def test_per_game_gives_the_numbers_behind_the_means():
    result = evaluate("greedy", 50, rules="mini", per_game=True)
    assert np.mean(result["scores"]) == pytest.approx(result["mean_score"])
    assert result["optimal_score"] - np.mean(result["regrets"]) == pytest.approx(result["expected_score"])
    assert evaluate("greedy", 20, rules="mini", per_game=True)["scores"] == result["scores"][:20]
    assert "scores" not in evaluate("greedy", 5, rules="mini")


@pytest.mark.parametrize(
    ("options", "to_come"),
    [({}, 70 / 3), ({"rolls_left": 0}, 17.5), ({"dice": "11666", "rolls_left": 1}, 25)],
)
def test_a_start_moves_the_optimum_and_every_game(options, to_come):
    card = card_with_open("chance", yahtzee=50, rules="no-joker,yahtzee_bonus=0")
    result = evaluate(lambda position: 44, 2000, rules=card.rules, start={"card": card, **options})
    assert result["optimal_score"] == pytest.approx(50 + to_come)
    scored_at_once = 20 if "dice" in options else 17.5
    assert result["expected_score"] == pytest.approx(50 + scored_at_once, abs=0.3)
    assert result["boxes"]["chance"]["mean_regret"] == pytest.approx(to_come - scored_at_once, abs=0.3)
    assert result["warnings"] == []


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"start": {"cards": "ones=1"}}, "Did you mean 'card'"),
        ({"start": {}, "exact": True}, "Leave one out"),
        ({"per_game": True, "exact": True}, "Leave one out"),
        *(
            ({name: "false"}, f"{name} must be True or False")
            for name in ("sample", "mask", "exact", "trust")
        ),
    ],
)
def test_arguments_that_could_mislead_are_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        evaluate("ppo", 5, **keywords)


def test_a_function_that_asks_gets_its_own_card_and_its_rivals():
    seen = []

    def curious(position, rivals, card):
        assert card.open_boxes == position.open_boxes
        seen.append((card, rivals))
        return position.legal_actions()[-1]

    evaluate(curious, 1, rules="mini")
    assert [rivals for _, rivals in seen] == [()] * 3
    seen.clear()
    moves = play_judged_game([load(agent, "mini") for agent in ("greedy", curious, "optimal")], 0)
    finals = {move.seat: move.card_after for move in moves}
    assert seen[-1][1][1] == finals[0]  # in playing order, from the next to move
    assert len(seen[-1][1][0].open_boxes) == 1
    seen.clear()
    env = gymnasium.make("YahtzeeVersus-v0", rules="mini", opponent=curious, seat=0)
    env.reset(seed=0)
    env.step(34)
    assert seen[0][1] == (env.card,)
    assert duel(curious, "greedy", 2, rules="mini")["illegal_moves"] == [0, 0]
    with pytest.raises(ValueError, match="whole cards"):
        evaluate(curious, rules="mini", exact=True)
