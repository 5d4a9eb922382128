"""What all agents share: the mode that they play in, and `act` and `predict`, written once on `choose`."""

import copy
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from yahtzee_env.dice import N_HOLDS
from yahtzee_env.errors import InputError, whole_number
from yahtzee_env.luck import Draws
from yahtzee_env.match_observation import decoded, players_in
from yahtzee_env.observation import encoder, require_raw
from yahtzee_env.position import Position, Positions
from yahtzee_env.rules import Rules
from yahtzee_env.states import Ints, Mask
from yahtzee_env.states import action_masks as masks_of

Logits = NDArray[np.floating[Any]]


class Mode(NamedTuple):
    sampled: bool = False
    masked: bool = True


class BaseAgent(ABC):
    """An agent bound to its rules. `seed` drives any chance in `predict`."""

    name = "the agent"
    mode = Mode()
    learned_masked = True
    can_sample = can_change_mask = False

    def __init__(self, rules: Rules, seed: int | None = None) -> None:
        self.rules = rules
        self._rng = np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))

    @abstractmethod
    def choose(self, positions: Positions, offer: Mask | None, draws: Draws | None) -> Ints:
        """An action for each position: any, without an offer, and the most likely, without draws."""

    @property
    def mode_name(self) -> str:
        sampled, masked = self.mode
        return f"{'sampled' if sampled else 'most likely'}, {'masked' if masked else 'unmasked'}"

    def in_mode(self, sample: bool = False, mask: bool | None = None) -> Self:
        """A copy that samples its moves, or that has the mask put on or taken off."""
        mode = Mode(sample or self.mode.sampled, self.mode.masked if mask is None else mask)
        if mode.sampled != self.mode.sampled and not self.can_sample:
            raise InputError(f"Cannot sample {self.name}: it has no move probabilities. Leave out --sample.")
        if mode.masked != self.mode.masked and not self.can_change_mask:
            fix = "takes no action_masks" if mask else "needs its mask"
            raise InputError(f"Cannot use --{'' if mask else 'no-'}mask: {self.name} {fix}.")
        changed = copy.copy(self)
        changed.mode = mode
        return changed

    def act(self, positions: Positions, mask: Mask, draws: Draws) -> Ints:
        return self.choose(positions, self._offer(positions, mask), draws if self.mode.sampled else None)

    def logits(self, positions: Positions, offer: Mask | None) -> Logits | None:
        """Of each action, if the agent has probabilities."""
        return None

    def probabilities(self, positions: Positions, mask: Mask) -> NDArray[np.float64] | None:
        """[position, action]: how it would sample among the moves that `act` offers it."""
        offer = self._offer(positions, mask)
        if (logits := self.logits(positions, offer)) is None:
            return None
        weights = _weights(_offered(logits, offer)).astype(np.float64)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Any = None,
        deterministic: bool = True,
        action_masks: Any = None,
    ) -> tuple[Ints, None]:
        """The action for a vector observation, or for each of a batch, from solitaire or a match.

        With no mask, it works one out.
        """
        layout = encoder(self.rules).layout
        if isinstance(observation, dict) and observation.keys() == {"observation", "action_mask"}:
            action_masks = observation["action_mask"] if action_masks is None else action_masks
            observation = observation["observation"]
        if isinstance(observation, dict | tuple | Position):
            raise InputError(
                f"predict takes the vector observation, not a {type(observation).__name__}. "
                "Use observation='vector' or position.observation(), and unpack reset()'s pair."
            )
        vectors = np.asarray(observation, np.float32)
        if vectors.ndim not in (1, 2) or players_in(layout, vectors.shape[-1]) is None:
            raise InputError(
                f"Under {self.rules}, an observation has {layout.size} features, not shape {vectors.shape}. "
                "Load the agent with the environment's rules."
            )
        require_raw(vectors)
        positions = decoded(self.rules, vectors.reshape(-1, vectors.shape[-1]))
        mask = masks_of(self.rules, positions.states)
        offer = self._offer(positions, mask) if action_masks is None else _checked(action_masks, mask)
        draws = (
            self._rng.random(len(mask))
            if self.mode.sampled or (self.can_sample and not deterministic)
            else None
        )
        return self.choose(positions, offer, draws).reshape(vectors.shape[:-1]), None

    def _offer(self, positions: Positions, mask: Mask) -> Mask | None:
        if not self.mode.masked:
            return None
        # An agent that learned without masks may favour any of the holds that keep the same dice.
        return mask if self.learned_masked else masks_of(self.rules, positions.states, distinct_holds=False)


class RandomAgent(BaseAgent):
    """Plays each action on offer with the same chance."""

    mode = Mode(sampled=True)
    can_change_mask = True

    def logits(self, positions: Positions, offer: Mask | None) -> Logits:
        return np.zeros((len(positions), N_HOLDS + len(self.rules.boxes)))

    def choose(self, positions: Positions, offer: Mask | None, draws: Draws | None) -> Ints:
        """As `pick` on equal logits, but without its large arrays."""
        if offer is None:
            offer = np.ones((len(positions), N_HOLDS + len(self.rules.boxes)), bool)
        so_far = offer.cumsum(axis=1, dtype=np.int8)
        passed = (so_far[:, -1] * (0 if draws is None else draws)).astype(np.int8)
        return np.asarray((so_far > passed[:, None]).argmax(axis=1))


def pick(logits: Logits, offer: Mask | None, draws: Draws | None) -> Ints:
    """Each row's most likely action on offer, or else the one that its draw picks by the probabilities."""
    offered = _offered(logits, offer)
    if draws is None:
        return np.asarray(offered.argmax(axis=1))
    so_far = _weights(offered).cumsum(axis=1, dtype=np.float64)
    return np.asarray((so_far > draws[:, None] * so_far[:, -1:]).argmax(axis=1))


def _offered(logits: Logits, offer: Mask | None) -> Logits:
    return logits if offer is None else np.where(offer, logits, -np.inf)


def _weights(logits: Logits) -> Logits:
    return np.asarray(np.exp(logits - logits.max(axis=1, keepdims=True)))


def _checked(action_masks: Any, ours: Mask) -> Mask:
    given = np.asarray(action_masks, bool)
    if given.size != ours.size or given.shape[-1] != ours.shape[-1]:
        raise InputError(f"action_masks must have shape {ours.shape}, not {given.shape}.")
    if not given.reshape(ours.shape).any(axis=1).all():
        raise InputError("action_masks offers no action. Pass the environment's mask, or none.")
    return given.reshape(ours.shape)
