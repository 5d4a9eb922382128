"""A trained policy in NumPy, so that playing needs no torch. It uses one forward pass and no search."""

import numpy as np

from yahtzee_agents import rivalry
from yahtzee_agents.networks import Network
from yahtzee_agents.outputs import POINTS_A_TURN, POINTS_SCALE, output_count, output_of_action
from yahtzee_agents.weights import Weights
from yahtzee_env.base_agent import BaseAgent, pick
from yahtzee_env.dice import N_HOLDS
from yahtzee_env.errors import InputError
from yahtzee_env.luck import Draws
from yahtzee_env.observation import Floats, encoder
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules
from yahtzee_env.states import Ints, Mask, Standings


class LearnedAgent(BaseAgent):
    """Plays the policy's most likely move among those on offer.

    One that learned to win watches the rival that it expects to score most. Alone, it plays for points.
    """

    can_sample = can_change_mask = True

    def __init__(self, weights: Weights, rules: Rules, seed: int | None = None) -> None:
        super().__init__(rules, seed)
        self.trained_under = Rules(weights.header.rules)
        self.training_seed = weights.header.config.get("seed")
        if self.trained_under.boxes != rules.boxes:
            raise InputError(
                f"This agent learned {self.trained_under}, whose card differs from that of {rules}. "
                f"Use the rules {self.trained_under} (--rules {self.trained_under})."
            )
        self._policy, self._layout = weights.header.policy, encoder(rules).layout
        try:
            self._read(weights.tensors)
        except (IndexError, KeyError, ValueError):
            raise InputError("These weights are damaged: their layers do not make a policy.") from None

    def choose(self, positions: Positions, offer: Mask | None, draws: Draws | None) -> Ints:
        return pick(self.logits(positions, offer), offer, draws)

    def logits(self, positions: Positions, offer: Mask | None) -> Floats:
        return self._logits(encoder(self.rules).encode(positions.states), positions.standings)

    def _read(self, tensors: dict[str, Floats]) -> None:
        n_boxes, by_meaning = len(self.rules.boxes), self._policy != "mlp"
        self._actor = Network(tensors, "policy_net", "action_net", self._layout if by_meaning else None)
        if by_meaning:
            self._points_weight = tensors["points_weight"].reshape(n_boxes)
        if self._policy == "versus":
            self._critic = Network(tensors, "value_net", "to_come", self._layout)
            self._corrector = Network(tensors, "race_policy", "race_action_net", self._layout)
        blank, zeros = np.zeros((1, self._layout.size), np.float32), np.zeros((1, 1), np.int64)
        self._logits(blank, Standings(zeros[0], zeros[0], zeros, zeros, zeros, zeros))
        expected = output_count(n_boxes) if by_meaning else N_HOLDS + n_boxes
        if self._actor(blank).shape != (1, expected) or not all(
            np.isfinite(t).all() for t in tensors.values()
        ):
            raise ValueError

    def _logits(self, vectors: Floats, standings: Standings | None) -> Floats:
        if self._policy == "mlp":
            return self._actor(vectors)
        index = output_of_action(self._layout, vectors)
        logits = np.take_along_axis(self._actor(vectors), index, axis=1)
        logits[:, N_HOLDS:] += POINTS_SCALE * self._points_weight * vectors[:, self._layout.points]
        if self._policy == "versus" and standings is not None and standings.players > 1:
            outputs = self._corrector(self._race_inputs(vectors, standings))
            logits += rivalry.CORRECTION_SCALE * np.take_along_axis(outputs, index, axis=1)
            logits *= np.exp(rivalry.FIRST_SOFTNESS + outputs[:, -1:])
        return logits

    def _race_inputs(self, vectors: Floats, at: Standings) -> Floats:
        cards = encoder(self.rules).cards(at.rival_open, at.rival_upper, at.rival_bonus)
        theirs = self._to_come(rivalry.at_turn_start(cards.reshape(-1, cards.shape[2])))
        needs = (at.rival_total - at.total[:, None]).astype(np.float32) + theirs.reshape(cards.shape[:2])
        leader = np.arange(len(vectors)), needs.argmax(axis=1)
        ours = self._to_come(vectors[:, : self._layout.faces.start])
        return rivalry.race_inputs(self._layout, vectors, cards[leader], needs[leader], ours)

    def _to_come(self, blind: Floats) -> Floats:
        turns = blind[:, self._layout.open_boxes].sum(axis=1)
        return np.asarray((self._critic(blind)[:, 0] + POINTS_A_TURN * turns) * (turns > 0))
