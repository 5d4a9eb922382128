"""A planner that learns what each card is worth, and looks ahead to the end of the turn with `ArrayGame`.

python examples/planner.py [STEPS] [--seed N] [--out FOLDER] [--dice N] [--games N]

A network values the afterstates between turns, which are cards. Within a turn, expectimax weighs every roll.
The value that this search finds for a card is also the network's target for it, as in value iteration.
So it uses the model of the game, but it never asks the solver.
"""

import argparse
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from yahtzee_agents import Recorder
from yahtzee_env import ArrayGame, Position

Array: TypeAlias = np.ndarray[Any, Any]
State: TypeAlias = Any  # a state or an afterstate of `ArrayGame`, which is a named tuple of arrays

GAME = ArrayGame("official")
HOLDS = 32  # the first actions; the boxes follow
CARD_FEATURES = 32  # the first features of an observation, which do not depend on the dice
MOVES_A_GAME = 39  # it holds twice in every turn, and to stop early it holds every die
CARDS_AT_ONCE = 64  # in a search, so that its arrays stay in the processor's cache
POINTS_AN_OUTPUT = 20.0
VALIDATIONS = 5


@dataclass(frozen=True)
class Settings:
    steps: int
    games: int = 64  # played between one fit and the next
    width: int = 128
    epochs: int = 6
    minibatch: int = 128
    learning_rate: float = 1e-2  # falls linearly to 0
    noise: float = 0.5  # points added to the boxes' values in training, so that it meets more kinds of card


def take(state: State, which: object) -> State:
    """Index every field of a state."""
    return state._make(field[which] for field in state)


def distinct_cards(state: State) -> tuple[State, Array]:
    """One game for each different card among these games, and which of them has each game's card."""
    numbers = (state.open * 64 + state.upper) * 2 + state.bonus
    _, rows, places = np.unique(numbers, return_index=True, return_inverse=True)
    return take(state, rows), places


def features_of(state: State) -> Tensor:
    observations, _ = GAME.observe(state)
    return torch.as_tensor(2 * observations[:, :CARD_FEATURES] - 1)


def dice_tables() -> tuple[Array, Array]:
    """The keep that each [hold, roll] leaves, and the odds of each [keep, roll]. No card changes these."""
    opening = GAME.init(np.arange(GAME.n_draws))
    every_roll = take(opening, np.unique(opening.roll, return_index=True)[1])
    hold, roll = np.indices((HOLDS, len(every_roll.roll)))
    after, _, _ = GAME.afterstate(take(every_roll, roll), hold)
    one_of_each_keep = np.unravel_index(np.unique(after.keep, return_index=True)[1], hold.shape)
    _, odds = GAME.outcomes(take(after, one_of_each_keep))
    return after.keep, odds.astype(np.float32)


KEEP, ODDS = dice_tables()
ROLLS = ODDS.shape[1]


class Planner(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        hidden = nn.Linear(CARD_FEATURES, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
        self.network = nn.Sequential(*hidden, nn.Linear(width, 1))

    def forward(self, features: Tensor) -> Any:
        """The points still to come on each card, before its turn's first roll."""
        return POINTS_AN_OUTPUT * self.network(features)[:, 0]

    @torch.no_grad()
    def box_values(self, state: State) -> Array:
        """The points that each box gains, and those to come on the card that it leaves, as [game, box]."""
        legal = GAME.observe(state)[1][:, HOLDS:]
        game, box = np.nonzero(legal)
        after, points, done = GAME.afterstate(take(state, game), HOLDS + box)
        cards, places = distinct_cards(after)
        any_dice = np.zeros_like(cards.open)
        to_come = self(features_of(GAME.roll(cards, any_dice))).numpy()[places]
        values = np.full(legal.shape, -np.inf, np.float32)
        values[game, box] = points + np.where(done, 0, to_come)
        return values

    def keep_values(self, state: State) -> Array:
        """Search each game's whole turn. Returns every keep's value, as [rolls to come - 1, keep, game]."""
        cards, places = distinct_cards(state)
        searches = []
        for first in range(0, len(cards.open), CARDS_AT_ONCE):
            some = take(cards, slice(first, first + CARDS_AT_ONCE))
            roll, card = np.indices((ROLLS, len(some.open))).reshape(2, -1)
            last_rolls = take(some, card)._replace(roll=roll)
            values = [ODDS @ self.box_values(last_rolls).max(axis=1).reshape(ROLLS, -1)]
            for _ in range(2):  # back through the second roll, and the first
                values.append(ODDS @ values[-1][KEEP].max(axis=0))
            searches.append(np.stack(values))
        return np.concatenate(searches, axis=-1)[..., places]

    def predict(self, observations: Array, positions: Sequence[Position]) -> Array:
        """Choose the best actions. This is all that `evaluate` and the recorder need."""
        state = GAME.state_of(positions)
        actions = HOLDS + self.box_values(state).argmax(axis=1)
        if (may_roll := state.rolls_left > 0).any():
            holding = take(state, may_roll)
            actions[may_roll] = best_holds(holding, self.keep_values(holding))
        return np.asarray(actions)


def best_holds(state: State, keep_values: Array) -> Array:
    games = np.arange(len(state.roll))
    return np.asarray(keep_values[state.rolls_left - 1, KEEP[:, state.roll], games].argmax(axis=0))


def play(planner: Planner, settings: Settings, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Play whole games. Returns the features of each card met, and the value that the search gave it."""

    def draws() -> Array:
        return rng.integers(GAME.n_draws, size=settings.games)

    state = GAME.init(draws())
    features, targets = [], []
    for _ in GAME.rules.boxes:
        keep_values = planner.keep_values(state)
        features.append(features_of(state))
        targets.append(torch.as_tensor(keep_values[2, 0]))  # three rolls to come, and no dice kept
        for _ in range(2):
            state, _, _ = GAME.step(state, best_holds(state, keep_values), draws())
        boxes = rng.normal(planner.box_values(state), settings.noise).argmax(axis=1)
        state, _, _ = GAME.step(state, HOLDS + boxes, draws())
    return torch.cat(features), torch.cat(targets)


def train(settings: Settings, seed: int, run: Recorder) -> Planner:
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # more would only fight NumPy's threads for the cores
    rng = np.random.default_rng(seed)
    planner = Planner(settings.width)
    optimizer = torch.optim.Adam(planner.parameters(), fused=True)
    steps_a_fit = settings.games * MOVES_A_GAME
    fits = max(settings.steps // steps_a_fit, VALIDATIONS)
    validate_after = {fits * k // VALIDATIONS for k in range(1, VALIDATIONS + 1)}

    for fit in range(1, fits + 1):
        optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - (fit - 1) / fits)
        features, targets = play(planner, settings, rng)
        for _ in range(settings.epochs):
            for rows in torch.randperm(len(targets)).tensor_split(len(targets) // settings.minibatch):
                loss = nn.functional.mse_loss(planner(features[rows]), targets[rows])
                optimizer.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                optimizer.step()
        if fit in validate_after:
            run.log({"train/loss": loss.item()}, steps=fit * steps_a_fit)
            result = run.validate(planner, steps=fit * steps_a_fit, games=200)
            print(f"{fit * steps_a_fit:>11,} steps: {result['expected_score']:.2f}", flush=True)
    return planner


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a planner, and record its curves and score.")
    parser.add_argument("steps", nargs="?", type=int, default=300_000, help="The moves to play in training.")
    parser.add_argument("--seed", type=int, default=0, help="The seed of the weights and the dice.")
    parser.add_argument("--out", help="The run's folder. The default is runs/planner-SEED.")
    parser.add_argument("--dice", type=int, default=0, help="The seed of the final evaluation's dice.")
    parser.add_argument("--games", type=int, default=10_000, help="The games of the final evaluation.")
    args = parser.parse_args()
    settings = Settings(args.steps)
    with Recorder(args.out or f"runs/planner-{args.seed}", seed=args.seed, config=asdict(settings)) as run:
        result = run.finish(train(settings, args.seed, run), args.games, seed=args.dice)
    print(f"{result['expected_score']:.2f} +/- {result['expected_score_error']:.2f}", end=" ")
    print(f"of {result['optimal_score']:.2f}, with {result['illegal_moves']} illegal moves")


if __name__ == "__main__":
    main()
