import copy

import numpy as np
import pytest

from yahtzee_env import Game


def random_game(rules, players, seed=0):
    game, rng, seats, gains = Game(rules, players), np.random.default_rng(seed), [], [0] * players
    while not game.over:
        seat = game.seat
        game.roll(rng.integers(1, 7, game.to_roll))
        action = rng.choice(game.position.legal_actions(distinct_holds=False))
        gains[seat] += game.play(action, seat)
        if action >= 2**game.rules.dice:
            seats.append(seat)
    return game, seats, gains


@pytest.mark.parametrize("players", [1, 2, 3, 8])
def test_seats_take_turns_until_every_card_is_full(preset, players):
    game, seats, gains = random_game(preset, players)
    assert seats == list(range(players)) * len(game.rules.boxes)
    assert gains == [card.total for card in game.cards]
    assert game.winners == [seat for seat, total in enumerate(gains) if total == max(gains)]


def test_a_game_replays_from_its_moves(preset):
    game, _, _ = random_game(preset, 3)
    assert vars(Game.replay(game.moves, preset, 3)) == vars(game)


def test_equal_totals_tie():
    moves = [("12345", action) for action in (32, 33, 34) for _ in range(2)]
    assert Game.replay(moves[:-1], "mini", 2).winners == []
    assert Game.replay(moves, "mini", 2).winners == [0, 1]


def test_a_die_held_once_may_be_rolled_the_next_time():
    game = Game.replay([("66123", 0b11000), ("111", 0b00111)])
    game.roll("11")
    assert game.dice == (1, 1, 1, 1, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda game: game.play(0), "No rolls are left"),
        (lambda game: game.play(45), "from 0 to 44"),
        (lambda game: game.play(32), "cannot go in 'ones'"),
        (lambda game: game.play(33, seat=1), "seat 0's turn"),
        (lambda game: game.roll("1"), "Play a move first"),
    ],
)
def test_a_call_that_raises_changes_nothing(call, message):
    game = Game.replay([("12345", 32), ("12345", 32), ("12345", 31), ("", 0)], players=2)
    game.roll("66666")
    before = copy.deepcopy(vars(game))
    with pytest.raises(ValueError, match=message):
        call(game)
    assert vars(game) == before


def test_the_dice_must_be_rolled_first_and_in_the_right_number():
    with pytest.raises(ValueError, match="Roll the dice first"):
        Game().play(0)
    with pytest.raises(ValueError, match="takes 5 dice, not 4"):
        Game().roll("1234")
    with pytest.raises(ValueError, match="game is over"):
        random_game("mini", 1)[0].roll("12345")


@pytest.mark.parametrize("players", [0, 9, 1.5])
def test_a_game_has_one_to_eight_players(players):
    with pytest.raises(ValueError, match="from 1 to 8"):
        Game(players=players)
