"""The plain game, the single environment and the batch are three implementations of one game."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import SWITCHED, starts, switched
from yahtzee_env import Card, Game, Rules
from yahtzee_env.dice import kept
from yahtzee_env.encoding import seeding
from yahtzee_env.encoding.observation import encoder
from yahtzee_env.rules import PRESETS


def plain_mask(game, distinct):
    holds = [kept(game.dice, hold) for hold in range(2**game.rules.dice)]
    wanted = [
        not distinct or (holds.index(keep) == hold and len(keep) < game.rules.dice)
        for hold, keep in enumerate(holds)
    ]
    choices = game.card.choices(game.dice)
    return [hold and game.rolls_left > 0 for hold in wanted] + [box in choices for box in game.rules.boxes]


def plain_dict(game):
    card = game.card
    return {
        "dice": list(game.dice),
        "rolls_left": game.rolls_left,
        "open_boxes": [int(entry is None) for entry in card.entries],
        "upper_total": min(card.upper_total, game.rules.upper_threshold),
        "yahtzee_bonus": int(card.filled.get("yahtzee") == 50 and game.rules.yahtzee_bonus > 0),
    }


def plain_move(game, action):
    """The action itself if the rules allow it, or else its forfeit."""
    if plain_mask(game, distinct=False)[action]:
        return action
    choices = game.card.choices(game.dice)
    return 2**game.rules.dice + game.rules.boxes.index(min(choices, key=choices.get))


def play_all_three(rules, seed, start, distinct):
    arguments = {"rules": rules, "distinct_holds": distinct}
    singles = [gymnasium.make("Yahtzee-v0", observation=kind, **arguments) for kind in ("vector", "dict")]
    batches = [
        gymnasium.make_vec("Yahtzee-v0", 1, observation=kind, **arguments) for kind in ("vector", "dict")
    ]
    envs, rng = singles + batches, np.random.default_rng(seed)
    observations, infos = zip(*(env.reset(seed=seed, options=start) for env in envs), strict=True)

    game, key = Game(rules), seeding.first_game_key(seed)
    if start:
        game.cards[0], game.rolls_left = Card.of(start["card"], rules), start["rolls_left"] + 1
    game.roll(start["dice"] if start else seeding.faces(game.rules, key, 0, 0))
    total = game.card.total
    while True:
        vector, fields, batch_vector, batch_fields = observations
        assert {name: value.tolist() for name, value in fields.items()} == plain_dict(game)
        assert {name: value[0].tolist() for name, value in batch_fields.items()} == plain_dict(game)
        assert vector.tolist() == batch_vector[0].tolist() == game.position.observation().tolist()
        assert vector in singles[0].observation_space
        assert fields in singles[1].observation_space
        assert encoder(game.rules).decode(vector[None]) == batches[0].positions.states
        assert singles[0].position == batches[0].positions[0] == game.position
        mask = plain_mask(game, distinct)
        assert any(mask)
        assert game.position.legal_actions(distinct) == np.flatnonzero(mask).tolist()
        assert all(info["action_mask"].ravel().tolist() == mask for info in infos)

        # Mostly legal moves; now and then, any at all.
        action = int(rng.choice(np.flatnonzero(mask)) if rng.random() < 0.8 else rng.integers(len(mask)))
        played = plain_move(game, action)
        gained = game.play(played)
        total += gained
        steps = [env.step(action) for env in singles] + [env.step([action]) for env in batches]
        observations, rewards, ended, truncated, infos = zip(*steps, strict=True)
        assert all(reward == gained for reward in rewards)
        assert all(end == game.over for end in ended)
        assert not any(truncated)
        assert all(info["score"] == total and info["illegal_action"] == (played != action) for info in infos)
        assert singles[0].card == batches[0].cards[0] == game.card
        assert game.card.total == total
        if game.over:
            break
        game.roll(
            seeding.faces(game.rules, key, game.turn, game.rules.rolls - game.rolls_left)[: game.to_roll]
        )
    assert observations[0].tolist() == observations[2][0].tolist()
    assert all(np.flatnonzero(info["action_mask"]).tolist() == [0] for info in infos)


@pytest.mark.parametrize("rules", [*PRESETS, *SWITCHED])
@settings(max_examples=10)
@given(seed=st.integers(0, 2**70), distinct=st.booleans())
def test_they_agree_over_whole_games(rules, seed, distinct):
    play_all_three(rules, seed, None, distinct)


@pytest.mark.slow
@pytest.mark.parametrize("rules", [*PRESETS, *SWITCHED])
@given(data=st.data(), seed=st.integers(0, 2**32), distinct=st.booleans())
def test_they_agree_from_any_position(rules, data, seed, distinct):
    play_all_three(rules, seed, data.draw(starts(rules)), distinct)


@pytest.mark.slow
@settings(max_examples=150)
@given(data=st.data(), rules=switched(most_boxes=14), seed=st.integers(0, 2**32), distinct=st.booleans())
def test_they_agree_under_any_switches_and_the_checker_passes(data, rules, seed, distinct):
    assert Rules(str(rules)) == rules
    play_all_three(rules, seed, data.draw(st.none() | starts(rules)), distinct)
    check_env(gymnasium.make("Yahtzee-v0", rules=rules).unwrapped, skip_render_check=True)
