"""Yahtzee for 1 to 8 players, as a PettingZoo AEC environment. It needs the `multiplayer` extra."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from yahtzee_env import drawing, luck
from yahtzee_env.arguments import METADATA, REWARDS, Arguments, checked_action, ignore_options
from yahtzee_env.card import Card
from yahtzee_env.dice import N_DICE, N_HOLDS, REROLLS, ROLL_INDEX
from yahtzee_env.errors import one_of
from yahtzee_env.extras import require_extra
from yahtzee_env.game import Game
from yahtzee_env.match_observation import match_space, observe, one_by_one
from yahtzee_env.position import Position, Positions, State, illegal_move, numbers_of, standings_of
from yahtzee_env.rules import RulesLike, as_rules
from yahtzee_env.states import action_masks
from yahtzee_env.tables import forfeit_box, tables

require_extra("multiplayer")

from pettingzoo import AECEnv  # noqa: E402

__all__ = ["env"]


class YahtzeeAECEnv(AECEnv):  # type: ignore[misc]
    """A player keeps the move until it fills a box. docs/multiplayer.md has the details."""

    metadata = METADATA | {"name": "yahtzee_v0", "is_parallelizable": False}

    def __init__(self, players: int, reward: str, arguments: Arguments) -> None:
        super().__init__()
        self.rules, self.render_mode, self._arguments = arguments.rules, arguments.render_mode, arguments
        self._reward, self._game = one_of("reward", reward, REWARDS), Game(self.rules, players)
        self.possible_agents: list[str] = [f"player_{seat}" for seat in range(players)]
        self.action_spaces = {agent: arguments.spaces()[1] for agent in self.possible_agents}
        self.observation_spaces = {agent: self._new_space() for agent in self.possible_agents}
        self.agents: list[str] = []
        self._slot_key: int | None = None

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        ignore_options(options)
        if seed is not None or self._slot_key is None:
            self._slot_key, self._games = luck.branch(luck.seed_key(seed), 0), 0
        self._key, self._games = luck.branch(self._slot_key, self._games), self._games + 1
        self.agents, self._game = list(self.possible_agents), Game(self.rules, len(self.possible_agents))
        self._last_dice = [(1,) * N_DICE] * len(self.agents)
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0.0) for _ in range(2))
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in range(2))
        self._illegal = dict.fromkeys(self.agents, False)
        self._go_on()

    def step(self, action: Any) -> None:
        if not self.agents:
            raise ResetNeeded("No game is in progress. Call reset() to start one.")
        game, agent = self._game, self.agent_selection
        if self.terminations[agent]:
            self._was_dead_step(action)
            return
        played = self._after_forfeit(chosen := checked_action(action, N_HOLDS + len(self.rules.boxes)))
        self._illegal[agent], self._cumulative_rewards[agent] = played != chosen, 0.0
        points, self.rewards = game.play(played), dict.fromkeys(self.agents, 0.0)
        if self._reward == "points":
            self.rewards[agent] = float(points)
        elif game.over:
            self.rewards = dict(zip(self.agents, game.outcomes, strict=True))
        self.terminations = dict.fromkeys(self.agents, game.over)
        self._accumulate_rewards()
        self._go_on()

    def observe(self, agent: str) -> dict[str, Any]:
        seat, position = self._seat_of(agent), self._position_of(agent)
        alone = Positions.of(self.rules, [position])
        seen = Positions(self.rules, alone.states, standings_of(self._game.cards, seat))
        mask = action_masks(self.rules, alone.states, self._arguments.distinct_holds)[0]
        if self._game.over or seat != self._game.seat:
            mask = np.arange(len(mask)) == 0
        observation = one_by_one(observe(seen, self._arguments.observation))[0]
        return {"observation": observation, "action_mask": mask.astype(np.int8)}

    @property
    def position(self) -> Position:
        """That of the player to move."""
        return self._position_of(self.possible_agents[self._game.seat])

    @property
    def cards(self) -> tuple[Card, ...]:
        """Each seat's `Card`."""
        return tuple(self._game.cards)

    def _position_of(self, agent: str) -> Position:
        """A player who is not to move has its last dice, and no rolls left."""
        game, seat = self._game, self._seat_of(agent)
        rolls_left = game.rolls_left if seat == game.seat and not game.over else 0
        roll = ROLL_INDEX[self._last_dice[seat]]
        return Position(self.rules, State(*numbers_of(game.cards[seat]), roll, rolls_left))

    def render(self) -> Any:
        game = self._game
        seat = len(game.cards) - 1 if game.over else game.seat
        position = self._position_of(self.possible_agents[seat])
        return drawing.render_match(self.render_mode, self.possible_agents, game.cards, seat, position)

    def close(self) -> None:
        """It holds nothing to release."""

    def _new_space(self) -> spaces.Dict:
        observation = match_space(self.rules, self._arguments.observation, len(self.possible_agents))
        mask = spaces.Box(0, 1, (N_HOLDS + len(self.rules.boxes),), np.int8)
        return spaces.Dict(observation=observation, action_mask=mask)

    def _seat_of(self, agent: str) -> int:
        if self._slot_key is None:
            raise ResetNeeded("No game has started. Call reset() first.")
        return self.possible_agents.index(one_of("agent", agent, self.possible_agents))

    def _after_forfeit(self, action: int) -> int:
        position = self._game.position
        if action in position.legal_actions(distinct_holds=False):
            return action
        if self._arguments.on_illegal == "raise":
            raise illegal_move(position, action)
        return int(N_HOLDS + forfeit_box(tables(self.rules), position._state.open, position._state.roll))

    def _go_on(self) -> None:
        game = self._game
        if not game.over:
            game.roll(
                luck.faces(self._key, game.turn, REROLLS + 1 - game.rolls_left, game.seat)[: game.to_roll]
            )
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
) -> YahtzeeAECEnv:
    """A game for `player_0` and on. `reward` is `"outcome"` or `"points"`; the rest are `Yahtzee-v0`'s."""
    arguments = Arguments(as_rules(rules), observation, distinct_holds, on_illegal, render_mode)
    return YahtzeeAECEnv(players, reward, arguments)
