"""`ArrayGame` is the environment, in every library of arrays."""

import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import starts, switched
from yahtzee_env import ArrayGame, Card, Position, Rules, solve
from yahtzee_env.encoding.seeding import branch, first_game_key
from yahtzee_env.encoding.tables import highest_score

BACKENDS = ["numpy", "torch", pytest.param("jax", marks=pytest.mark.slow)]
every_backend = pytest.mark.parametrize("backend", BACKENDS)


def listed(array):
    return np.asarray(array).tolist()


def compiled(game, function):
    """JAX is slow without `jit`."""
    if game.backend != "jax":
        return function
    import jax

    return jax.jit(function)


def draw_of(rules, seed, position, action):
    """The draw that the environment of this seed rolls after an action, if it holds or fills a box."""
    turn = len(rules.boxes) - len(position.open_boxes)
    holds = action < 2**rules.dice and position.rolls_left
    number = (turn + 1) * rules.rolls - (position.rolls_left if holds else 0)
    return branch(first_game_key(seed), number) % 6**rules.dice


def play_beside_the_environment(backend, rules, target, options):
    """From each start to the game's end, with about one illegal move in five."""
    game = ArrayGame(rules, target, backend)
    name, arguments = ("Yahtzee-v0", {}) if target is None else ("YahtzeeTarget-v0", {"target": target})
    step, observe, rng = compiled(game, game.step), compiled(game, game.observe), np.random.default_rng(0)
    env = gymnasium.make(name, rules=rules, **arguments).unwrapped
    for seed, start in enumerate(options):
        observation, info = env.reset(seed=seed, options=start)
        state, over = game.state_of(env.position, info["score"]), False
        while True:
            vector, mask = observe(state)
            assert listed(vector) == observation.tolist()
            assert listed(mask) == env.action_masks().tolist()
            assert listed(game.dice(state)) == info["dice"].tolist()
            assert state.total == info["score"]
            assert game.positions(state) == env.position
            if over:
                break
            choices = np.flatnonzero(info["action_mask"]) if rng.random() < 0.7 else range(rules.n_actions)
            action = int(rng.choice(choices))
            state, gained, done = step(state, action, draw_of(rules, seed, env.position, action))
            observation, reward, over, _, info = env.step(action)
            assert gained == reward
            assert done == over


@pytest.mark.parametrize(
    ("backend", "examples"), [("numpy", 60), ("torch", 20), pytest.param("jax", 6, marks=pytest.mark.slow)]
)
def test_it_plays_as_the_environment_under_any_rules_and_target(backend, examples):
    @settings(max_examples=examples)
    @given(st.data(), switched(most_boxes=13))
    def check(data, rules):
        target = data.draw(st.none() | st.integers(0, highest_score(rules) // 4))
        options = data.draw(st.lists(starts(rules), min_size=2, max_size=2))
        play_beside_the_environment(backend, rules, target, options)

    check()


@every_backend
@pytest.mark.parametrize(("rules", "target"), [("official", None), ("official", 150), ("maxi-yatzy", None)])
def test_it_plays_as_the_environment_from_a_joker_and_the_brink_of_the_upper_bonus(backend, rules, target):
    rules = Rules(rules)
    card = {"yahtzee": 0 if rules.dice == 6 else 50, "sixes": 30, "fives": 25}
    options = [{"card": card, "dice": [face] * rules.dice, "rolls_left": 0} for face in (6, 5, 4, 1)]
    play_beside_the_environment(backend, rules, target, [None, *options])


@every_backend
def test_a_batch_of_any_shape_plays_as_its_games_do_alone_and_changes_nothing_in_place(backend):
    game, alone, rng = ArrayGame("mini", 30, backend), ArrayGame("mini", 30), np.random.default_rng(0)
    step, first = compiled(game, game.step), rng.integers(game.n_draws, size=(2, 3))
    state, one = game.init(first), alone.init(first[1, 2])
    for _ in range(9):
        actions, draws = rng.integers(35, size=(2, 3)), rng.integers(game.n_draws, size=(2, 3))
        old, before = state, list(map(listed, state))
        state, rewards, done = step(state, actions, draws)
        one, reward, over = alone.step(one, actions[1, 2], draws[1, 2])
        assert list(map(listed, old)) == before
        assert [field[1, 2] for field in state] == list(one)
        assert (rewards[1, 2], done[1, 2]) == (reward, over)
    vectors, masks = game.observe(state)
    assert (vectors.shape, masks.shape) == ((2, 3, 59), (2, 3, 35))
    assert [np.asarray(x).dtype for x in (vectors, masks, rewards, done)] == [np.float32, bool] * 2
    assert game.positions(state)[5] == alone.positions(one)


def last_move(game):
    card = Card.of({"sixes": 18, "full_house": 25}, "mini")
    return game.state_of(Position.of(card, "12345"), card.total), 34


@every_backend
@pytest.mark.parametrize(("target", "reward"), [(None, 40), (83, 1), (84, 0)])
def test_a_finished_game_stays_finished_and_earns_nothing(backend, target, reward):
    game = ArrayGame("mini", target, backend)
    ended, gained, done = game.step(*last_move(game), 0)
    assert (gained, done, ended.total) == (reward, True, 83)
    for action in (0, 34, 99):
        state, gained, done = game.step(ended, action, 77)
        assert (state, gained, done) == (ended, 0, True)


@every_backend
@pytest.mark.parametrize(("target", "reward"), [(None, 40), (83, 1)])
def test_with_autoreset_the_step_that_ends_a_game_starts_the_next(backend, target, reward):
    game = ArrayGame("mini", target, backend, autoreset=True)
    assert game.step(*last_move(game), 77) == (game.init(77), reward, True)


@every_backend
@pytest.mark.parametrize("rules", ["official", "upper,dice=3,rolls=2"])
def test_outcomes_are_those_of_a_position(backend, rules):
    game = ArrayGame(rules, backend=backend)
    env = gymnasium.make("Yahtzee-v0", rules=rules).unwrapped

    @settings(max_examples=5)
    @given(starts(rules))
    def check(start):
        env.reset(options=start)
        for action in env.position.legal_actions()[::4]:
            after, reward, done = game.afterstate(game.state_of(env.position), action)
            states, probabilities = game.outcomes(after)
            pairs = zip(listed(probabilities), game.positions(states), strict=True)
            ours = {None if done else position: odds for odds, position in pairs if odds}
            theirs = env.position.outcomes(action)
            assert ours == pytest.approx({position: odds for odds, _, position in theirs})
            assert reward == theirs[0][1]

    check()


def test_every_draw_together_gives_the_odds_of_outcomes():
    game = ArrayGame()
    state = game.state_of([Position.of(Card.of(), "11666")] * game.n_draws)
    after, _, _ = game.afterstate(state, np.full(game.n_draws, 0b11000))
    rolls = game.roll(after, np.arange(game.n_draws)).roll
    assert game.dice(after)[0].tolist() == [6, 6, 0, 0, 0]
    assert np.bincount(rolls, minlength=252) / game.n_draws == pytest.approx(game.outcomes(after)[1][0])


def test_the_solver_s_best_actions_are_in_the_mask_and_score_its_optimum():
    game, solution, rng = ArrayGame("mini"), solve("mini"), np.random.default_rng(0)
    state = game.init(rng.integers(game.n_draws, size=20_000))
    for _ in range(9):
        actions = solution.best_action(game.positions(state))
        assert game.observe(state)[1][np.arange(20_000), actions].all()
        state, _, done = game.step(state, actions, rng.integers(game.n_draws, size=20_000))
    assert done.all()
    assert state.total.mean() == pytest.approx(solution.expected_score, abs=4 * state.total.std() / 141)
    assert solution.best_action(Position.of(Card.of(rules="mini"), "12345")) == 34


@pytest.mark.slow
def test_whole_games_run_under_jit_vmap_and_scan_in_32_bits():
    import jax

    def play(game, scan, draws):
        def move(state, draw):
            last_legal = game.rules.n_actions - 1 - game.observe(state)[1][::-1].argmax()
            state, reward, _ = game.step(state, last_legal, draw)
            return state, reward

        return scan(move, game.init(draws[0]), draws[1:])

    def loop(move, state, draws):
        for draw in draws:
            state, _ = move(state, draw)
        return state

    rules = "official,upper_bonus=36"  # whose tables are first used within a trace
    game, draws = ArrayGame(rules, backend="jax"), np.random.default_rng(0).integers(7776, size=(8, 14))
    state, rewards = jax.jit(jax.vmap(partial(play, game, jax.lax.scan)))(draws)
    assert {field.dtype.name for field in state} == {"int32"}
    assert listed(state.open) == [0] * 8
    assert listed(state.total) == listed(rewards.sum(axis=1))
    assert listed(state.total) == [play(ArrayGame(rules), loop, row).total for row in draws]
    after, _, _ = jax.vmap(game.afterstate)(game.init(draws[:, 0]), draws[:, 1] % 32)
    assert listed(jax.jit(jax.vmap(game.outcomes))(after)[1].sum(axis=1)) == pytest.approx([1] * 8, abs=1e-5)


@every_backend
@pytest.mark.parametrize(
    ("actions", "draws", "message"),
    [
        ([0.0, 1.0], [0, 0], "actions must be integers, not .*float"),
        ([True, False], [0, 0], "actions must be integers, not .*bool"),
        ([0, 0], [0.5, 0.5], "draws must be integers, not .*float"),
        ([0, 0], None, "draws must be"),
        ("keep", [0, 0], "actions must be"),
        ([[0], [0]], [0, 0], r"actions must have the games' shape, \(2,\), not \(2, 1\)"),
        ([0, 0], 0, r"draws must have the games' shape, \(2,\), not \(\)"),
    ],
)
def test_actions_and_draws_of_the_wrong_type_or_shape_are_refused(backend, actions, draws, message):
    game = ArrayGame(backend=backend)
    with pytest.raises(ValueError, match=message):
        game.step(game.init([0, 1]), actions, draws)


@pytest.mark.slow
def test_a_jax_key_is_no_draw():
    import jax

    with pytest.raises(ValueError, match="draws must be"):
        ArrayGame(backend="jax").init(jax.random.key(0))


@pytest.mark.parametrize("wrong", [-1, -33, 45, 100, 10_000])
@pytest.mark.parametrize("backend", BACKENDS[1:])
def test_numbers_out_of_range_raise_in_numpy_and_elsewhere_forfeit_and_wrap(backend, wrong):
    plain, game = ArrayGame(), ArrayGame(backend=backend)
    with pytest.raises(ValueError, match=f"An action must be from 0 to 44, not {wrong}"):
        plain.step(plain.init(5), wrong, 0)
    with pytest.raises(ValueError, match="A draw must be from 0 to 7775"):
        plain.init([0, wrong * 7776])
    twos = 33  # the first box in which 1 1 1 1 6 scores nothing
    assert game.step(game.init(5), wrong, 9 + wrong * 7776) == game.step(game.init(5), twos, 9)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: ArrayGame(backend="pytorch"), "Did you mean 'torch'"),
        (lambda: ArrayGame(device="cuda"), "numpy cannot use the device 'cuda'"),
        (lambda: ArrayGame(target=-1), "target must be a whole number"),
        (lambda: ArrayGame().roll(ArrayGame().init(0), 0), "Expected the Afterstate"),
        (lambda: ArrayGame().observe(np.zeros(6)), "Expected the GameState"),
        (lambda: ArrayGame("mini").state_of(Position.of(Card.of(), "12345")), "under official, not mini"),
    ],
)
def test_other_mistakes_are_named(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()


@every_backend
def test_a_game_and_its_state_can_be_pickled(backend):
    game = ArrayGame("mini", 30, backend)
    copy, state = pickle.loads(pickle.dumps((game, game.init(5))))
    assert copy.step(state, 3, 9) == game.step(game.init(5), 3, 9)


def test_torch_s_vmap_gives_what_a_batch_does():
    import torch

    game = ArrayGame("official", 200, "torch")
    draws = torch.arange(0, 7000, 1000)
    arguments = game.init(draws), draws % 45, draws + 1
    torch.testing.assert_close(torch.vmap(game.step)(*arguments), game.step(*arguments))
