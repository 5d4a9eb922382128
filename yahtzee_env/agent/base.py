"""The base class of every agent.

To write an agent, subclass `BaseAgent` and define `choose`. The base class turns that into `act`, which
evaluation and matches call, and `predict`, which Stable-Baselines3 and users call.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from yahtzee_env.agent.choosing import Logits, softmax
from yahtzee_env.encoding import states
from yahtzee_env.encoding.actions import FORFEIT
from yahtzee_env.encoding.arrays import Array
from yahtzee_env.encoding.observation import Floats
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask
from yahtzee_env.errors import Argument, InputError, true_or_false, whole_number
from yahtzee_env.goals import POINTS, Goal, Observation, Target, TargetLike, goal_of
from yahtzee_env.migrations import Upgraded
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import Rules
from yahtzee_env.simulation.observations import decoded, goal_shown


class Mode(NamedTuple):
    """How an agent picks its moves."""

    sampled: bool = False  # by its probabilities, rather than the most likely move
    masked: bool = True  # among the legal actions, rather than among all


class BaseAgent(Upgraded, ABC):
    """An agent that plays one set of rules. `seed` fixes the random choices of `predict`."""

    name = "the agent"
    mode = Mode()
    learned_masked = True  # False for a model that learned without the mask
    can_sample = False  # whether `in_mode` may turn sampling on
    can_change_mask = False  # whether `in_mode` may turn the mask on or off
    distinct_holds = True  # that of the environment whose mask it learned with
    trained_under: Rules | None = None  # the rules that it learned, where they are known
    trained_for: Goal = POINTS
    goal: Goal = POINTS  # what it plays for alone, and so what it is judged by
    watches_rivals = False  # whether its moves may depend on the other players' cards
    takes_scores = False  # whether it is a user's `predict` with an argument `scores`
    may_remember = False  # whether they may depend on earlier positions, so that it needs its games in order
    memory: object = None  # the state that a recurrent model last returned
    batch_size = 1  # how many of its games a log plays side by side
    unreadable_replies: int | None = None  # of an agent that answers in words, in all its moves so far
    settings: dict[str, object] | None = None  # that it was trained with, where they are known
    sources: tuple[bytes, ...] = ()  # of the user's files that it was loaded from

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = rules
        self._rng = np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))

    @abstractmethod
    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        """Choose an action for each position.

        With `mask`, choose among the actions that it allows. With `draws` (uniform, one a position),
        sample; without, take the most likely.
        """

    def logits(self, positions: Positions, mask: Mask | None) -> Logits | None:
        """Each action's logit, as [position, action], or None if the agent has no probabilities."""
        return None

    @property
    def mode_name(self) -> str:
        """The mode in words, as results report it."""
        sampled, masked = self.mode
        return f"{'sampled' if sampled else 'most likely'}, {'masked' if masked else 'unmasked'}"

    def warnings(self) -> list[str]:
        """What a reader of this agent's results must be told."""
        found = []
        if self.trained_under not in (None, self.rules):
            found.append(f"{self.name} learned {self.trained_under}, and plays {self.rules} here.")
        if self.trained_for not in (POINTS, self.goal):
            learned = self.trained_for.target
            found.append(f"{self.name} learned a target of {learned}, and plays for {self.goal.target} here.")
        return found

    def aiming_at(self, target: TargetLike) -> Self:
        """A copy of the agent that plays for this target, if one is given, and is judged by it."""
        aiming = copy.copy(self)
        aiming.goal = self.goal if target is None else goal_of(target)
        return aiming

    def known_totals(self, totals: Array) -> Array:
        """The points so far, for an agent that cannot play without them. Raise if they are None."""
        if totals is None:
            raise InputError(
                f"{self.name} plays by its score so far, which a position alone does not have. Leave out ",
                Argument("exact", True),
                "." if self.takes_scores else ", or give it observations of YahtzeeTarget-v0.",
            )
        return totals

    def points_needed(self, totals: Array) -> Array:
        """The points that its target still needs, for an agent that cannot play without a target."""
        if not isinstance(self.goal, Target):
            raise InputError(
                f"{self.name} plays by the points that it still needs. Give it a ", Argument("target"), "."
            )
        return np.maximum(self.goal.score - self.known_totals(totals), 0)

    def weights_digest(self) -> bytes:
        """A hash of the weights that the agent plays by, if it has any that we can read."""
        return b""

    def under(self, rules: Rules) -> Self:
        """The agent for a game under these rules. Most can play only the rules that they were loaded for."""
        if rules != self.rules:
            raise InputError(
                f"This agent was loaded for {self.rules}, not {rules}. Load it with those rules."
            )
        return self

    def in_mode(self, sample: bool = False, mask: bool | None = None) -> Self:
        """A copy of the agent that samples its moves, or that has the mask turned on or off."""
        sampled = true_or_false("sample", sample) or self.mode.sampled
        mode = Mode(sampled, self.mode.masked if mask is None else true_or_false("mask", mask))
        if mode.sampled != self.mode.sampled and not self.can_sample:
            raise InputError(
                f"Cannot sample {self.name}: it has no move probabilities. Leave out ",
                Argument("sample", True),
                ".",
            )
        if mode.masked != self.mode.masked and not self.can_change_mask:
            reason = "takes no action_masks" if mask else "needs its mask"
            raise InputError("Cannot use ", Argument("mask", mask), f": {self.name} {reason}.")
        changed = copy.copy(self)
        changed.mode = mode
        return changed

    def act(self, positions: Positions, mask: Mask, draws: Draws) -> Ints:
        """Choose an action for each position, using the mask and the draws as the agent's mode says.

        `mask` is the environment's. `draws` has a uniform number for each position, which an agent that
        samples uses, so that a move never depends on what else is in the batch.
        """
        return self.choose(
            positions, self._mask_in_mode(positions, mask), draws if self.mode.sampled else None
        )

    def probabilities(self, positions: Positions, mask: Mask) -> NDArray[np.float64] | None:
        """The chance that sampling picks each action, as [position, action], if the agent has any."""
        own_mask = self._mask_in_mode(positions, mask)
        logits = self.logits(positions, own_mask)
        return None if logits is None else softmax(logits, own_mask)

    def action_probabilities(self, position: Position | Iterable[Position]) -> NDArray[np.float64]:
        """The chance of each action if the agent samples. One without probabilities gives its own move 1.

        Args:
            position: One position, a list of them, or a batch's `positions`.

        Returns:
            An array of shape `[action]` for one position, or `[position, action]` for several.
        """
        positions = Positions.one_or_many(self.rules, position)
        mask = states.action_masks(self.rules, positions.states)
        chances = self.probabilities(positions, mask)
        if chances is None:
            actions = self._in_action_space(positions, self.act(positions, mask, np.zeros(len(positions))))
            chances = np.eye(mask.shape[1])[actions]
        return chances[0] if isinstance(position, Position) else chances

    def value(self, position: Position | Iterable[Position]) -> Array:
        """The points still to come, as a learned agent's critic estimates them.

        Args:
            position: One position, a list of them, or a batch's `positions`.

        Returns:
            A number for one position, or an array for several.
        """
        values = self.critic_values(Positions.one_or_many(self.rules, position)).astype(np.float64)
        return float(values[0]) if isinstance(position, Position) else values

    def critic_values(self, positions: Positions) -> Logits:
        """What `value` gives for a batch. An agent with a critic defines this."""
        raise InputError(f"{self.name} has no critic. For perfect play's values, use solve(rules).value.")

    def predict(
        self,
        observation: Observation,
        state: object = None,
        episode_start: ArrayLike | None = None,
        deterministic: bool = True,
        action_masks: ArrayLike | None = None,
    ) -> tuple[Ints, object]:
        """Choose actions, as a Stable-Baselines3 model's `predict` does.

        Args:
            observation: One vector observation or a batch of them, from any of our environments.
            state: For a recurrent model, the state that its last call returned.
            episode_start: For a recurrent model, whether each observation is its game's first.
            deterministic: If False, an agent that has probabilities samples from them.
            action_masks: The actions to choose among. By default, the mask is worked out.

        Returns:
            The action or actions, and the next state, which is None unless the model is recurrent.
        """
        if self.takes_scores:
            raise InputError(f"An observation has no score. Call {self.name}'s own predict, with its scores.")
        if isinstance(observation, dict) and observation.keys() == {"observation", "action_mask"}:
            action_masks = observation["action_mask"] if action_masks is None else action_masks
            observation = observation["observation"]
        vectors = _checked_vectors(observation)
        shown = goal_shown(self.rules, vectors, self.goal)
        positions = decoded(shown, self.rules, vectors.reshape(-1, vectors.shape[-1]))
        first = np.broadcast_to(False if episode_start is None else episode_start, len(positions))
        usual_mask = states.action_masks(self.rules, positions.states)
        if action_masks is None:
            mask = self._mask_in_mode(positions, usual_mask)
        else:
            mask = _checked_mask(action_masks, usual_mask.shape)
        sampled = self.mode.sampled or (self.can_sample and not true_or_false("deterministic", deterministic))
        draws = self._rng.random(len(positions)) if sampled else None
        player = self.aiming_at(shown.target)
        player.memory = state
        actions = player.choose(replace(positions, first=first.astype(bool)), mask, draws)
        return self._in_action_space(positions, actions).reshape(vectors.shape[:-1]), player.memory

    def _in_action_space(self, positions: Positions, actions: Ints) -> Ints:
        """The actions, with the box that a forfeit fills wherever the agent gave no move."""
        if FORFEIT not in actions:
            return actions
        return np.where(
            actions == FORFEIT, states.after_forfeits(self.rules, positions.states, actions), actions
        )

    def _mask_in_mode(self, positions: Positions, mask: Mask) -> Mask | None:
        """The mask that `choose` gets in place of the environment's."""
        if not self.mode.masked:
            return None
        if self.learned_masked and self.distinct_holds:
            return mask
        # Any other agent may favour any of the holds that keep the same dice.
        return np.asarray(states.action_masks(self.rules, positions.states, distinct_holds=False))


class RandomAgent(BaseAgent):
    """Plays each action in the mask with the same chance."""

    mode = Mode(sampled=True)
    can_change_mask = True

    def logits(self, positions: Positions, mask: Mask | None) -> Logits:
        return np.zeros((len(positions), self.rules.n_actions))

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        # The same as `choose_by_logits` on equal logits, but with far smaller arrays.
        if mask is None:
            mask = np.ones((len(positions), self.rules.n_actions), bool)
        so_far = mask.cumsum(axis=1, dtype=np.int8)
        passed = (so_far[:, -1] * (0 if draws is None else draws)).astype(np.int8)
        return np.asarray((so_far > passed[:, None]).argmax(axis=1))


def _checked_vectors(observation: Observation) -> Floats:
    if isinstance(observation, dict | tuple | Position):
        raise InputError(
            f"predict takes the vector observation, not a {type(observation).__name__}. "
            "Use observation='vector' or position.observation(), and unpack reset()'s pair."
        )
    return np.asarray(observation, np.float32)


def _checked_mask(action_masks: ArrayLike, shape: tuple[int, ...]) -> Mask:
    given = np.asarray(action_masks, bool)
    if given.size != np.prod(shape) or given.shape[-1] != shape[-1]:
        raise InputError(f"action_masks must have shape {shape}, not {given.shape}.")
    if not given.reshape(shape).any(axis=1).all():
        raise InputError("action_masks allows no action. Pass the environment's mask, or none.")
    return given.reshape(shape)
