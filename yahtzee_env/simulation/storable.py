"""What the environments share about being stored or copied: their specs, pickles and new dice."""

from collections.abc import Callable
from enum import Enum

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils import seeding

from yahtzee_env.migrations import ENVIRONMENT_FORMAT, Fields, upgraded
from yahtzee_env.rules import Rules


class Dealt:
    """A mixin by which a new `np_random` gives new dice, which is how Gymnasium's users unseed a copy."""

    _np_random: np.random.Generator | None = None
    _np_random_seed: int | None = None

    def _redraw(self, seed: int) -> None:
        """Take all the dice to come from this seed, in the games in progress too."""
        raise NotImplementedError

    @property
    def np_random(self) -> np.random.Generator:
        if self._np_random is None:
            self._np_random, self._np_random_seed = seeding.np_random()
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        self._redraw(int.from_bytes(generator.bytes(8)))
        self._np_random = generator
        self._np_random_seed = -1  # which is how Gymnasium says that it is unknown


class PlainSpec:
    """A mixin that keeps the rules and the autoreset mode in the spec as text, which `to_json` can write."""

    @property
    def spec(self) -> EnvSpec | None:
        return vars(self).get("spec")

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        if spec is not None:
            spec.kwargs = {name: _plain(value) for name, value in spec.kwargs.items()}
        vars(self)["spec"] = spec


class Storable:
    """A mixin that pickles an environment as its arguments, its state of play and its ordinary attributes.

    An environment keeps its private parts in `__slots__`, so a pickle never names them. What Gymnasium or a
    user's subclass has added is among the ordinary attributes.
    """

    _build: Callable[..., None]  # the `__init__` that takes `_arguments_given`; a subclass's may differ

    def _arguments_given(self) -> Fields:
        raise NotImplementedError

    def state_of_play(self) -> Fields:
        """The games in progress and their dice's keys, as plain numbers and arrays."""
        raise NotImplementedError

    def restore(self, state: Fields) -> None:
        """Take up the games that `state_of_play` gave."""
        raise NotImplementedError

    def __getstate__(self) -> Fields:
        return {
            "format": ENVIRONMENT_FORMAT,
            "arguments": self._arguments_given(),
            "state": self.state_of_play(),
            "attributes": vars(self),
        }

    def __setstate__(self, stored: Fields) -> None:
        stored = upgraded(self, stored)
        self._build(**stored["arguments"])
        self.restore(stored["state"])
        vars(self).update(stored["attributes"])


def _plain(value: object) -> object:
    if isinstance(value, Enum):
        return value.value
    return str(value) if isinstance(value, Rules) else value
