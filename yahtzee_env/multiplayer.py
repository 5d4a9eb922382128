"""Yahtzee for 1 to 8 players, as a PettingZoo AEC environment. It needs the `multiplayer` extra."""

from typing import Any, SupportsIndex

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from yahtzee_env import drawing
from yahtzee_env.boxes import Dice
from yahtzee_env.card import Card
from yahtzee_env.dice import dice_tables
from yahtzee_env.encoding import seeding
from yahtzee_env.encoding.actions import HOLD_NONE, action_layout
from yahtzee_env.encoding.states import action_masks, after_forfeits
from yahtzee_env.errors import one_of
from yahtzee_env.game import Game, seeded_faces
from yahtzee_env.goals import Observation, Space, Win
from yahtzee_env.migrations import Fields
from yahtzee_env.position import Position, Positions, State, card_from, card_numbers, illegal_move
from yahtzee_env.rules import RulesLike, as_rules
from yahtzee_env.simulation.arguments import (
    FRESH_ROLL,
    METADATA,
    REWARDS,
    Arguments,
    Info,
    Starts,
    checked_action,
    ignore_options,
)
from yahtzee_env.simulation.observations import observe, one_by_one
from yahtzee_env.simulation.storable import Dealt, Storable
from yahtzee_env.support.extras import require_extra

require_extra("multiplayer")

from pettingzoo import AECEnv, register  # noqa: E402

__all__ = ["env"]

STATE = ("game", "slot_key", "games", "key", "last_dice", "illegal", "openings")  # what a pickle holds


class YahtzeeAECEnv(Dealt, Storable, AECEnv):  # type: ignore[misc]
    """A player keeps the move until it fills a box. docs/environment.md has the details."""

    __slots__ = ("_arguments", "_reward", *(f"_{name}" for name in STATE))
    metadata = METADATA | {"name": "yahtzee_v0", "is_parallelizable": False}

    def __init__(self, players: int, reward: str, **arguments: Any) -> None:
        super().__init__()
        self._arguments = Arguments(**arguments)
        self.rules = self._arguments.rules
        self.render_mode = self._arguments.render_mode
        self._reward = one_of("reward", reward, REWARDS)
        self._game = Game(self.rules, players)
        self.possible_agents: list[str] = [f"player_{seat}" for seat in range(players)]
        self.action_spaces = {agent: self._arguments.spaces()[1] for agent in self.possible_agents}
        self.observation_spaces = {agent: self._new_space() for agent in self.possible_agents}
        self.agents: list[str] = []
        self._slot_key: int | None = None
        self._last_dice: list[Dice] = []
        # For each player who has yet to begin: the start's roll, and its rolls left.
        self._openings: list[tuple[int, int]] = []

    _build = __init__

    def observation_space(self, agent: str) -> Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Info | None = None) -> None:
        ignore_options(options)
        if seed is not None or self._slot_key is None:
            self._slot_key = seeding.branch(seeding.seed_key(seed), 0)
            self._games: int = 0
        key = seeding.branch(self._slot_key, self._games)
        start = self._arguments.start_of(key)
        self._key = key
        self._games += 1
        self.agents = list(self.possible_agents)
        self._game = Game(self.rules, len(self.agents))
        card = card_from(self.rules, start.open, start.entries, start.yahtzee_bonuses)
        self._game.cards = [card] * len(self.agents)
        self._openings = [(start.roll, start.rolls_left)] * len(self.agents)
        self._last_dice = [(1,) * self.rules.dice] * len(self.agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._illegal = dict.fromkeys(self.agents, False)
        self._roll_for_next_move()

    def step(self, action: SupportsIndex) -> None:
        if not self.agents:
            raise ResetNeeded("No game is in progress. Call reset() to start one.")
        game = self._game
        agent = self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        chosen = checked_action(action, action_layout(self.rules).size)
        played = self._after_forfeit(chosen)
        points = game.play(played)
        self._illegal[agent] = played != chosen
        self._cumulative_rewards[agent] = 0.0
        self.rewards = dict.fromkeys(self.agents, 0.0)
        if self._reward == "points":
            self.rewards[agent] = float(points)
        elif game.over:
            self.rewards = dict(zip(self.agents, game.outcomes, strict=True))
        self.terminations = dict.fromkeys(self.agents, game.over)
        self._accumulate_rewards()
        self._roll_for_next_move()

    def observe(self, agent: str) -> Info:
        seat = self._seat_of(agent)
        seen = Positions.in_match(self._position_of(agent), self._game.cards, seat)
        mask = action_masks(self.rules, seen.states, self._arguments.distinct_holds)[0]
        if self._game.over or seat != self._game.seat:
            mask = np.arange(len(mask)) == HOLD_NONE
        observation = one_by_one(observe(Win(len(self.possible_agents)), seen, self._arguments.observation))[
            0
        ]
        return {"observation": observation, "action_mask": mask.astype(np.int8)}

    @property
    def position(self) -> Position:
        """The position of the player whose turn it is."""
        return self._position_of(self.possible_agents[self._game.seat])

    @property
    def cards(self) -> tuple[Card, ...]:
        """Each seat's `Card`."""
        return tuple(self._game.cards)

    def _position_of(self, agent: str) -> Position:
        """A player who is not to move has its last dice, and no rolls left."""
        game = self._game
        seat = self._seat_of(agent)
        rolls_left = game.rolls_left if seat == game.seat and not game.over else 0
        roll = dice_tables(self.rules.dice).roll_index[self._last_dice[seat]]
        return Position(self.rules, State(*card_numbers(game.cards[seat]), roll, rolls_left))

    def render(self) -> Observation:
        game = self._game
        seat = len(game.cards) - 1 if game.over else game.seat
        position = self._position_of(self.possible_agents[seat])
        return drawing.render_match(self.render_mode, self.possible_agents, game.cards, seat, position)

    def close(self) -> None:
        """Do nothing, since the environment holds no resources."""

    def state_of_play(self) -> Fields:
        return {name: getattr(self, f"_{name}", None) for name in STATE}

    def restore(self, state: Fields) -> None:
        for name, value in state.items():
            setattr(self, f"_{name}", value)

    def _arguments_given(self) -> Fields:
        return vars(self._arguments) | {"players": len(self.possible_agents), "reward": self._reward}

    def _redraw(self, seed: int) -> None:
        self._slot_key = seeding.branch(seeding.seed_key(seed), 0)
        self._key = seeding.branch(self._slot_key, 0)
        self._games = 1

    def _new_space(self) -> spaces.Dict:
        observation = Win(len(self.possible_agents)).space(self.rules, self._arguments.observation)
        mask = spaces.Box(0, 1, (action_layout(self.rules).size,), np.int8)
        return spaces.Dict(observation=observation, action_mask=mask)

    def _seat_of(self, agent: str) -> int:
        if not self._last_dice:
            raise ResetNeeded("No game has started. Call reset() first.")
        return self.possible_agents.index(one_of("agent", agent, self.possible_agents))

    def _after_forfeit(self, action: int) -> int:
        position = self._game.position
        (played,) = after_forfeits(self.rules, Positions.of(self.rules, [position]).states, [action])
        if played != action and self._arguments.on_illegal == "raise":
            raise illegal_move(position, action)
        return int(played)

    def _roll_for_next_move(self) -> None:
        game = self._game
        if not game.over:
            faces = seeded_faces(game, self._key, game.to_roll)
            if self._openings and game.rolls_left == self.rules.rolls:
                roll, rolls_left = self._openings.pop()
                faces = faces if roll == FRESH_ROLL else dice_tables(self.rules.dice).rolls[roll]
                game.rolls_left = rolls_left + 1
            game.roll(faces)
            self._last_dice[game.seat] = game.dice
        self.agent_selection = self.agents[game.seat]
        self.infos = {
            agent: {"score": card.total, "illegal_action": self._illegal[agent]}
            for agent, card in zip(self.agents, game.cards, strict=True)
        }
        if self.render_mode == "human":
            self.render()


def env(
    players: int = 2,
    reward: str = "outcome",
    *,
    rules: RulesLike = "official",
    observation: str = "vector",
    distinct_holds: bool = True,
    on_illegal: str = "forfeit",
    render_mode: str | None = None,
    starts: Starts | None = None,
) -> YahtzeeAECEnv:
    """Make a PettingZoo AEC environment, whose agents are `player_0`, `player_1` and so on.

    The keyword arguments are those of `Yahtzee-v0`. Every player begins where `starts` says.

    Args:
        players: How many play, from 1 to 8.
        reward: "outcome" pays a zero-sum result at the end, and "points" pays each move's points.
    """
    arguments = Arguments(as_rules(rules), observation, distinct_holds, on_illegal, render_mode, starts)
    return YahtzeeAECEnv(players, reward, **vars(arguments))


register("aec", "yahtzee-v0", f"{__name__}:env")
