"""An agent made of our own weights. It plays with one forward pass and no search.

It is the NumPy copy of the actors in `ppo/policy.py` and `ppo/versus.py`, so that playing needs no torch.
"""

import numpy as np

from yahtzee_agents.network import versus_features
from yahtzee_agents.network.logit_layout import (
    POINTS_A_TURN,
    POINTS_A_UNIT,
    POINTS_SCALE,
    output_count,
    output_of_action,
)
from yahtzee_agents.network.numpy_network import Network
from yahtzee_agents.network.traits import STEP_SIZE, roll_traits
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.storage import checksum_of
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.agent.choosing import choose_by_logits
from yahtzee_env.agent.learned_under import rules_to_play
from yahtzee_env.encoding.observation import Floats, encoder, rolls_shown
from yahtzee_env.encoding.seeding import Draws
from yahtzee_env.encoding.states import Ints, Mask, Standings
from yahtzee_env.errors import InputError
from yahtzee_env.goals import goal_of
from yahtzee_env.position import Positions
from yahtzee_env.rules import Rules


class LearnedAgent(BaseAgent):
    """Plays a trained policy's moves.

    One that learned to win watches the rival that it expects to score most. Alone, it plays for points.
    """

    can_sample = can_change_mask = True

    def __init__(self, weights: Weights, rules: Rules | None, seed: int | None = None) -> None:
        self.trained_under = Rules(weights.header.rules)
        super().__init__(rules_to_play(rules, self.trained_under), seed)
        self.goal = self.trained_for = goal_of(weights.header.config.get("target") or None)
        self.weights: Weights | None = weights
        self._policy = weights.header.policy
        self._layout = encoder(self.rules).layout
        try:
            self._build_networks(weights.tensors)
            self._check_networks(weights.tensors)
        except (IndexError, KeyError, ValueError):
            raise InputError("These weights are damaged: their layers do not make a policy.") from None

    def choose(self, positions: Positions, mask: Mask | None, draws: Draws | None) -> Ints:
        return choose_by_logits(self.logits(positions, mask), mask, draws)

    def logits(self, positions: Positions, mask: Mask | None) -> Floats:
        needed = self.points_needed(positions.totals) if self._policy == "target" else None
        return self._logits(encoder(self.rules).encode(positions.states), positions.standings, needed)

    def critic_values(self, positions: Positions) -> Floats:
        """One that learned to win, or for a target, gives its frozen solitaire critic's points."""
        if self.weights is None:
            return super().critic_values(positions)
        tensors = self.weights.tensors
        vectors = encoder(self.rules).encode(positions.states)
        if self._policy == "mlp":
            rewards = Network(tensors, "value_net", "value_net", None)(vectors)[:, 0]
            return np.asarray(rewards / self.weights.header.config["reward_scale"])
        # The base value and each roll's offset, as one output layer with an output for each roll.
        offsets = STEP_SIZE * (
            tensors["roll_net.own"] + roll_traits(self.rules.dice) @ tensors["roll_net.shared"]
        )
        head = {
            "by_roll.weight": tensors["value_net.weight"] + offsets,
            "by_roll.bias": tensors["value_net.bias"] + tensors["roll_net.bias"],
        }
        critic = Network(tensors | head, "value_net", "by_roll", self._layout)
        by_roll = critic(vectors[:, self._layout.without_dice])
        units = by_roll[np.arange(len(vectors)), rolls_shown(self._layout, vectors)]
        turns = vectors[:, self._layout.open_boxes].sum(axis=1)
        return np.asarray(POINTS_A_UNIT * units + POINTS_A_TURN * turns)

    @property
    def watches_rivals(self) -> bool:  # type: ignore[override]
        return self._policy == "versus"

    @property
    def policy(self) -> str:
        """The kind of network, as the weights' header names it."""
        return self._policy

    def as_arrays(self) -> dict[str, Floats]:
        """Just the arrays that it plays by, for the offline page."""
        networks = {"actor": self._actor}
        if self._policy in ("versus", "target"):
            networks |= {"critic": self._critic, "corrector": self._corrector}
        arrays = {
            f"{part}.{name}": one for part in networks for name, one in networks[part].as_arrays().items()
        }
        return arrays if self._policy == "mlp" else arrays | {"by_points": POINTS_SCALE * self._points_weight}

    def weights_digest(self) -> bytes:
        return str(checksum_of(self.weights.tensors)).encode() if self.weights else b""

    def _build_networks(self, tensors: dict[str, Floats]) -> None:
        if self._policy == "mlp":
            self._actor = Network(tensors, "policy_net", "action_net", None)
            return
        self._actor = Network(tensors, "policy_net", "action_net", self._layout)
        self._points_weight = tensors["points_weight"].reshape(len(self.rules.boxes))
        if self._policy in ("versus", "target"):
            self._critic = Network(tensors, "value_net", "to_come", self._layout)
            self._corrector = Network(tensors, "race_policy", "race_action_net", self._layout)

    def _check_networks(self, tensors: dict[str, Floats]) -> None:
        """Try the networks on a blank observation, which raises if their shapes do not fit together."""
        blank = np.zeros((1, self._layout.size), np.float32)
        zeros = np.zeros((1, 1), np.int64)
        self._logits(blank, Standings(zeros[0], zeros[0], zeros, zeros, zeros, zeros), zeros[0])
        actions = self._layout.actions
        outputs = actions.size if self._policy == "mlp" else output_count(actions)
        if self._actor(blank).shape != (1, outputs):
            raise ValueError
        if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
            raise ValueError

    def _logits(self, vectors: Floats, standings: Standings | None, needed: Ints | None) -> Floats:
        if self._policy == "mlp":
            return self._actor(vectors)
        index = output_of_action(self._layout, vectors, rolls_shown(self._layout, vectors))
        logits = np.take_along_axis(self._actor(vectors), index, axis=1)
        by_points = POINTS_SCALE * self._points_weight * vectors[:, self._layout.points]
        logits[:, self._layout.actions.boxes] += by_points
        if self._policy == "target" and needed is not None:
            rival, need = versus_features.target_as_rival(self._layout, needed.astype(np.float32))
        elif self._policy == "versus" and standings is not None and standings.players > 1:
            rival, need = self._leading_rival(standings)
        else:
            return logits
        ours = self._to_come(vectors[:, self._layout.without_dice])
        outputs = self._corrector(versus_features.race_inputs(self._layout, vectors, rival, need, ours))
        logits += versus_features.CORRECTION_SCALE * np.take_along_axis(outputs, index, axis=1)
        log_sharpness = versus_features.FIRST_LOG_SHARPNESS + outputs[:, -1:]
        logits *= np.exp(log_sharpness.clip(max=versus_features.LARGEST_LOG))
        return logits

    def _leading_rival(self, standings: Standings) -> tuple[Floats, Floats]:
        """The card of the rival with the highest likely total, and the points needed to draw level."""
        cards = encoder(self.rules).cards(standings.rival_open, standings.rival_upper, standings.rival_bonus)
        flat = cards.reshape(-1, cards.shape[2])
        turn_start = versus_features.turn_start(self._layout)
        theirs = self._to_come(np.hstack([flat, np.tile(turn_start, (len(flat), 1))]))
        behind = (standings.rival_total - standings.total[:, None]).astype(np.float32)
        needs = behind + theirs.reshape(behind.shape)
        leader = np.arange(len(needs)), needs.argmax(axis=1)
        return cards[leader], needs[leader]

    def _to_come(self, without_dice: Floats) -> Floats:
        """The critic's estimate of the points to come, on an average roll."""
        turns = without_dice[:, self._layout.open_boxes].sum(axis=1)
        return np.asarray((self._critic(without_dice)[:, 0] + POINTS_A_TURN * turns) * (turns > 0))
