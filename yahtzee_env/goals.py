"""What a game is played for: points, a target score, or winning.

A goal owns what it adds to the observation, its reward, and the figure to quote. Its judge, which needs the
solver, is in `solver/judges.py`. All other code is handed a goal.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np
from gymnasium import spaces

from yahtzee_env.encoding.arrays import Array, lookup, namespace
from yahtzee_env.encoding.match import standings_shown, unscaled, with_standings
from yahtzee_env.encoding.observation import Floats, Layout, observation_space
from yahtzee_env.encoding.states import Ints, Standings
from yahtzee_env.encoding.tables import highest_score, members
from yahtzee_env.errors import InputError, whole_number
from yahtzee_env.rules import Rules
from yahtzee_env.winners import MAX_PLAYERS, zero_sum_outcomes

Observation: TypeAlias = Any  # a vector or a dict, as an environment's `observation` argument says
Space: TypeAlias = spaces.Space[Any]
TargetLike: TypeAlias = int | str | None  # a caller's `target` argument, which `goal_of` reads

DEFAULT_TARGET = 300


class Figure(NamedTuple):
    """The number that says how well a goal is played. Higher is better."""

    key: str  # in results, where `{key}_error` is its standard error
    raw_key: str  # of the same figure with the luck left in
    best_key: str  # of perfect play's figure
    regrets_key: str  # of what each game's moves gave up of it
    title: str  # for a table's column or a chart's axis
    is_chance: bool = False  # a chance runs from 0 to 1, and is shown as a percentage

    @property
    def curve(self) -> str:
        """The name of its validation curve in TensorBoard."""
        return f"validation/{self.key}"

    @property
    def scale(self) -> int:
        """What it is multiplied by to be shown in points, or in percentage points."""
        return 100 if self.is_chance else 1

    def bounded(self, value: float) -> float:
        """The value, or for a chance that rounding or luck has taken outside 0 to 1, the nearer of those."""
        return min(max(value, 0.0), 1.0) if self.is_chance else value

    def written(self, value: float) -> str:
        return f"{value:.2%}" if self.is_chance else f"{value:.2f}"


@dataclass(frozen=True)
class Goal:
    """The base class of goals. As it stands, it adds nothing to the observation, and pays points.

    `observe` and `reward` take one game or many, in any library of arrays. `total` is the score so far.
    """

    name: ClassVar[str]  # a shipped recipe of this name trains for it; without one, `default` does
    environment: ClassVar[str] = "Yahtzee-v0"  # the id of the environment that has its observation
    points_per_reward: ClassVar[float] = 1.0  # how many points a reward of 1 counts as in training

    @property
    def figure(self) -> Figure:
        raise NotImplementedError

    @property
    def target(self) -> TargetLike:
        """The `target` argument that names this goal, which is how results and models record it."""
        return None

    @property
    def recorded(self) -> dict[str, int | str]:
        """The entry that names this goal in a result or a model's label, if it needs one."""
        return {} if self.target is None else {"target": self.target}

    def size(self, layout: Layout) -> int:
        """How many features its vector observation has."""
        return layout.size

    def fields(self, rules: Rules) -> list[tuple[str, Space]]:
        """What it adds to the dict observation's space."""
        return []

    def observe(
        self, rules: Rules, observation: Observation, total: Array, standings: Standings | None = None
    ) -> Observation:
        """The solitaire observation, with whatever else a player must know to play for this goal."""
        return observation

    def shown_in(self, rules: Rules, vectors: Floats) -> "Goal":
        """The goal of this kind that these vectors were made for, or one that plays them alike."""
        return self

    def read(self, rules: Rules, vectors: Floats) -> tuple[Ints | None, Standings | None]:
        """The `total` and `standings` that `observe` turns into these vectors, where they show any."""
        return None, None

    def reward(self, points: Array, ends: Array, total: Array, standings: Standings | None = None) -> Array:
        """The reward of a move that gained `points`. `ends` is whether it was the game's last."""
        return points

    def space(self, rules: Rules, kind: str) -> Space:
        """One game's observation space. `kind` is "vector" or "dict"."""
        solitaire = observation_space(rules, kind)
        if isinstance(solitaire, spaces.Dict):
            return spaces.Dict([*solitaire.items(), *self.fields(rules)])
        return spaces.Box(0, 1, (self.size(Layout.of(rules)),), np.float32)


@dataclass(frozen=True)
class Points(Goal):
    """Score as many points as possible."""

    name = "points"

    @property
    def figure(self) -> Figure:
        return Figure("expected_score", "mean_score", "optimal_score", "regrets", "Expected score")


@dataclass(frozen=True)
class Target(Goal):
    """Reach a score. How far above or below it a game ends does not count."""

    score: int
    name = "target"
    environment = "YahtzeeTarget-v0"
    points_per_reward = 200.0  # as far as a win is from a loss

    def __post_init__(self) -> None:
        # One above the highest score is allowed, and impossible.
        object.__setattr__(self, "score", whole_number("target", self.score, 0, 10**6))

    @property
    def figure(self) -> Figure:
        title = f"Chance of {self.score}"
        return Figure("chance", "reached_rate", "optimal_chance", "chance_regrets", title, is_chance=True)

    @property
    def target(self) -> int:
        return self.score

    def size(self, layout: Layout) -> int:
        return layout.size + 1

    def fields(self, rules: Rules) -> list[tuple[str, Space]]:
        return [("points_needed", spaces.Box(0, highest_score(rules), (1,), np.int64))]

    def observe(
        self, rules: Rules, observation: Observation, total: Array, standings: Standings | None = None
    ) -> Observation:
        """Add the points still needed, up to the highest possible score."""
        xp = namespace(total)
        needed = xp.asarray(self.score - total).clip(0, highest_score(rules))[..., None]
        if isinstance(observation, dict):
            return observation | {"points_needed": needed.astype(np.int64)}
        return xp.concat([observation, lookup(_shares(rules), needed)], axis=-1)

    def shown_in(self, rules: Rules, vectors: Floats) -> Goal:
        """A vector shows only the points needed, so any target will do that is possible and no lower."""
        needed = int(unscaled(vectors[..., -1], highest_score(rules)).max(initial=0))
        return self if needed <= self.score <= highest_score(rules) else Target(needed)

    def read(self, rules: Rules, vectors: Floats) -> tuple[Ints, None]:
        return self.score - unscaled(vectors[:, -1], highest_score(rules)), None

    def reward(self, points: Array, ends: Array, total: Array, standings: Standings | None = None) -> Array:
        """Pay 1 at the end of a game that has reached the target."""
        return ends & (total >= self.score)


@dataclass(frozen=True)
class Win(Goal):
    """Beat the other players. It takes a batch of games in NumPy, and needs their `standings`."""

    players: int = 2
    name = "win"
    environment = "YahtzeeVersus-v0"
    points_per_reward = 100.0  # in a level game, one point of score then moves the outcome by about one

    @property
    def figure(self) -> Figure:
        return Figure("win_share", "win_share", "best_share", "share_regrets", "Chance of winning", True)

    def size(self, layout: Layout) -> int:
        return layout.size + 2 + (self.players - 1) * int(layout.card.stop + 1)

    def fields(self, rules: Rules) -> list[tuple[str, Space]]:
        most = highest_score(rules)
        own: list[tuple[str, Space]] = [
            ("total", spaces.Box(0, most, (1,), np.int64)),
            ("seat", spaces.Discrete(self.players)),
        ]
        if not (rivals := self.players - 1):
            return own
        return [
            *own,
            ("rival_open_boxes", spaces.MultiBinary([rivals, len(rules.boxes)])),
            ("rival_upper_total", spaces.MultiDiscrete([rules.upper_threshold + 1] * rivals)),
            ("rival_yahtzee_bonus", spaces.MultiDiscrete([2] * rivals)),
            ("rival_total", spaces.Box(0, most, (rivals,), np.int64)),
        ]

    def observe(
        self, rules: Rules, observation: Observation, total: Array, standings: Standings | None = None
    ) -> Observation:
        """Add the player's total and seat, and each rival's card and total."""
        if standings is None or standings.players != self.players:
            raise InputError(f"This agent learned games of {self.players} players, and can play no others.")
        if not isinstance(observation, dict):
            return with_standings(rules, observation, standings)
        own = observation | {"total": standings.total[:, None], "seat": standings.seat}
        if self.players == 1:
            return own
        return own | {
            "rival_open_boxes": members(len(rules.boxes))[standings.rival_open].astype(np.int8),
            "rival_upper_total": standings.rival_upper,
            "rival_yahtzee_bonus": standings.rival_bonus,
            "rival_total": standings.rival_total,
        }

    def read(self, rules: Rules, vectors: Floats) -> tuple[Ints, Standings]:
        standings = standings_shown(rules, vectors)
        return standings.total, standings

    def reward(self, points: Array, ends: Array, total: Array, standings: Standings | None = None) -> Array:
        """Pay the outcome at the end: with two players, 1 for a win, -1 for a loss and 0 for a tie."""
        assert standings is not None
        return np.where(ends, zero_sum_outcomes(np.column_stack([total, standings.rival_total]))[:, 0], 0.0)


POINTS = Points()
NAMED: dict[str, Goal] = {POINTS.name: POINTS}  # the goals that `target` may name, in place of a score
# A goal for each observation that there is. A model's observation is told from the others by its size.
OBSERVED = (POINTS, Target(DEFAULT_TARGET), *(Win(players) for players in range(1, MAX_PLAYERS + 1)))


def goal_of(target: TargetLike) -> Goal:
    """The goal that a caller's `target` argument means."""
    if target is None:
        return POINTS
    if isinstance(target, str) and target in NAMED:
        return NAMED[target]
    return Target(target)  # type: ignore[arg-type]  # it refuses all but a whole number


@lru_cache(maxsize=16)
def _shares(rules: Rules) -> Floats:
    """Each score as a share of the highest. It is a table, since libraries round a division differently."""
    most = highest_score(rules)
    return (np.arange(most + 1) / max(most, 1)).astype(np.float32)
