"""PPO with action masks in JAX, on `ArrayGame`. It needs flax and optax.

python examples/jax_ppo.py [STEPS] [--seeds N] [--out FOLDER]

As in PureJaxRL (Lu and others, 2022), a whole run is one function, games and all.
So `jit` compiles it once, and `vmap` trains several seeds side by side. It learns from the rewards alone.
"""

import argparse
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen as nn
from flax.training.train_state import TrainState

from yahtzee_agents import Recorder
from yahtzee_env import ArrayGame

Tree: TypeAlias = Any  # arrays in nested tuples or dicts, which JAX calls a pytree

GAME = ArrayGame("official", backend="jax", autoreset=True)
SNAPSHOTS = 10  # of each run's weights, which are validated once the runs have ended


@dataclass(frozen=True)
class Settings:
    steps: int
    games: int = 512  # played at once
    rollout: int = 8  # moves in each game between updates
    minibatches: int = 4  # in the one pass over a rollout
    learning_rate: float = 4e-3  # falls linearly to 0
    gae_lambda: float = 0.5
    clip: float = 0.2
    entropy_weight: float = 0.05
    reward_scale: float = 0.02

    @property
    def updates_a_snapshot(self) -> int:
        return max(self.steps // (self.games * self.rollout * SNAPSHOTS), 1)


class Step(NamedTuple):
    """One move in every game. A rollout stacks these, so its arrays begin with [moves, games]."""

    observation: jax.Array
    mask: jax.Array
    action: jax.Array
    log_probability: jax.Array
    value: jax.Array
    reward: jax.Array
    done: jax.Array


class ActorCritic(nn.Module):
    @nn.compact
    def __call__(self, observations: jax.Array, masks: jax.Array) -> tuple[jax.Array, jax.Array]:
        """Each action's log probability, and the value of each position."""

        def network(outputs: int) -> jax.Array:
            layers = [nn.Dense(128), nn.silu, nn.Dense(128), nn.silu, nn.Dense(outputs)]
            return nn.Sequential(layers)(2 * observations - 1)

        logits = jnp.where(masks, network(masks.shape[-1]), -1e9)  # -inf would make the entropy NaN
        return nn.log_softmax(logits), network(1)[..., 0]


@dataclass
class Agent:
    """One set of weights, with the `predict` that `evaluate` and the recorder need."""

    weights: Tree

    def predict(self, observations: jax.Array, action_masks: jax.Array) -> Tree:
        # JAX compiles anew for each size of batch, so the rows are padded to a power of two.
        rows = np.resize(np.arange(len(observations)), 2 ** len(observations).bit_length())
        log_probabilities, _ = forward(self.weights, observations[rows], action_masks[rows])
        return np.asarray(log_probabilities)[: len(observations)].argmax(axis=-1)


forward = jax.jit(ActorCritic().apply)


def draws(settings: Settings, key: jax.Array) -> jax.Array:
    return jax.random.randint(key, (settings.games,), 0, GAME.n_draws)


def of_action(log_probabilities: jax.Array, actions: jax.Array) -> jax.Array:
    return jnp.take_along_axis(log_probabilities, actions[..., None], axis=-1)[..., 0]


def move(settings: Settings, weights: Tree, state: Tree, key: jax.Array) -> tuple[Tree, Step]:
    """Play a sampled action in each game."""
    for_action, for_dice = jax.random.split(key)
    observation, mask = GAME.observe(state)
    log_probabilities, value = forward(weights, observation, mask)
    action = jax.random.categorical(for_action, log_probabilities)
    state, points, done = GAME.step(state, action, draws(settings, for_dice))
    reward = points * settings.reward_scale
    return state, Step(observation, mask, action, of_action(log_probabilities, action), value, reward, done)


def advantages_of(settings: Settings, rollout: Step, last_value: jax.Array) -> Tree:
    """Generalised advantage estimates, undiscounted."""

    def one_move_back(later: Tree, step: Step) -> Tree:
        value, advantage = later
        to_come = jnp.where(step.done, 0, value + settings.gae_lambda * advantage)
        advantage = step.reward + to_come - step.value
        return (step.value, advantage), advantage

    return jax.lax.scan(one_move_back, (last_value, jnp.zeros_like(last_value)), rollout, reverse=True)[1]


def loss(settings: Settings, weights: Tree, steps: Step, advantages: jax.Array) -> jax.Array:
    log_probabilities, values = forward(weights, steps.observation, steps.mask)
    value_error = jnp.square(values - (steps.value + advantages))
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    ratio = jnp.exp(of_action(log_probabilities, steps.action) - steps.log_probability)
    gain = jnp.minimum(ratio * advantages, ratio.clip(1 - settings.clip, 1 + settings.clip) * advantages)
    entropy = -(jnp.exp(log_probabilities) * log_probabilities).sum(axis=-1)
    return (value_error - gain - settings.entropy_weight * entropy).mean()


def update(settings: Settings, carried: tuple[TrainState, Tree], key: jax.Array) -> Tree:
    """Play one rollout, and take a gradient step on each of its minibatches."""
    learner, state = carried
    for_moves, for_order = jax.random.split(key)
    keys = jax.random.split(for_moves, settings.rollout)
    state, rollout = jax.lax.scan(partial(move, settings, learner.params), state, keys)
    _, last_value = forward(learner.params, *GAME.observe(state))
    experience = rollout, advantages_of(settings, rollout, last_value)
    order = jax.random.permutation(for_order, settings.games * settings.rollout)
    rows = order.reshape(settings.minibatches, -1)
    minibatches = jax.tree.map(lambda array: jax.lax.collapse(array, 0, 2)[rows], experience)

    def learn(learner: TrainState, minibatch: Tree) -> tuple[TrainState, None]:
        gradients = jax.grad(partial(loss, settings))(learner.params, *minibatch)
        return learner.apply_gradients(grads=gradients), None

    return (jax.lax.scan(learn, learner, minibatches)[0], state), None


def train(settings: Settings, seed: jax.Array) -> Tree:
    """One whole run. It returns the weights, with a first axis for the snapshots."""
    for_weights, for_dice, for_updates = jax.random.split(jax.random.key(seed), 3)
    state = GAME.init(draws(settings, for_dice))
    gradient_steps = SNAPSHOTS * settings.updates_a_snapshot * settings.minibatches
    rate = optax.linear_schedule(settings.learning_rate, 0, gradient_steps)
    learner = TrainState.create(
        apply_fn=forward,
        params=ActorCritic().init(for_weights, *GAME.observe(state)),
        tx=optax.chain(optax.clip_by_global_norm(1.0), optax.adam(rate)),
    )

    def until_snapshot(carried: tuple[TrainState, Tree], keys: jax.Array) -> Tree:
        carried, _ = jax.lax.scan(partial(update, settings), carried, keys)
        return carried, carried[0].params

    keys = jax.random.split(for_updates, (SNAPSHOTS, settings.updates_a_snapshot))
    return jax.lax.scan(until_snapshot, (learner, state), keys)[1]


def record(run: Recorder, settings: Settings, snapshots: Tree) -> None:
    """Validate each of one run's snapshots, and score the last."""
    steps_a_snapshot = settings.updates_a_snapshot * settings.games * settings.rollout
    for number in range(SNAPSHOTS):
        agent = Agent(jax.tree.map(itemgetter(number), snapshots))
        run.validate(agent, steps=(number + 1) * steps_a_snapshot)
    result = run.finish(agent, seed=0)  # every run plays the same dice, so that they are paired
    print(f"{result['expected_score']:.2f} +/- {result['expected_score_error']:.2f}", end=" ")
    print(f"of {result['optimal_score']:.2f}, with {result['illegal_moves']} illegal moves")


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a masked PPO on several seeds, and record each.")
    parser.add_argument("steps", nargs="?", type=int, default=5_000_000, help="The moves of each run.")
    parser.add_argument("--seeds", type=int, default=3, help="How many runs to train, from seed 0 up.")
    parser.add_argument(
        "--out", default="runs/jax-ppo", help="Each run's folder is this, a dash and its seed."
    )
    args = parser.parse_args()
    settings = Settings(args.steps)
    with ExitStack() as folders:  # they are opened first, so that one in use is refused before training
        runs = [
            folders.enter_context(Recorder(f"{args.out}-{seed}", seed=seed, config=asdict(settings)))
            for seed in range(args.seeds)
        ]
        snapshots = jax.jit(jax.vmap(partial(train, settings)))(jnp.arange(args.seeds))
        for seed, run in enumerate(runs):
            record(run, settings, jax.tree.map(itemgetter(seed), snapshots))


if __name__ == "__main__":
    main()
