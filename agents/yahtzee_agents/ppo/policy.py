"""An actor and a critic made for this game. They see the vector observation and nothing else."""

from collections.abc import Callable
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from yahtzee_agents.outputs import POINTS_A_TURN, POINTS_SCALE, output_count, output_of_action, table_rows
from yahtzee_agents.ppo.body import Body
from yahtzee_agents.ppo.distribution import LeanDistribution
from yahtzee_agents.ppo.heads import TRAITS, TraitHead
from yahtzee_env.dice import FIRST_ROLL, N_HOLDS
from yahtzee_env.errors import InputError
from yahtzee_env.match_observation import vector_size
from yahtzee_env.observation import Floats, Layout, require_raw, rolls_shown
from yahtzee_env.states import Ints

POINTS_A_UNIT = 50.0  # the critic's outputs are in this unit, which keeps them near one


class YahtzeePolicy(MaskableActorCriticPolicy):
    """A policy for `MaskablePPO`, under any rules: `MaskablePPO(YahtzeePolicy, env)`.

    The actor has an output for each keep and each grade of each box. The critic does not see the dice: it
    gives a level for the card and the rolls left, and an offset for each of the 252 rolls.

    `net_arch` is a list of widths, or a dict with one for `pi` and one for `vf`. `reward_scale` is the
    reward for one point. `gated` and `table_width` are the config keys of those names.
    """

    players = 0  # in its observation; 0 for solitaire's

    def __init__(
        self,
        observation_space: spaces.Space[Any],
        action_space: spaces.Discrete,
        lr_schedule: Schedule,
        net_arch: list[int] | dict[str, list[int]] | None = None,
        reward_scale: float = 1.0,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
        *,
        gated: bool = False,
        table_width: int = 0,
    ) -> None:
        self.n_boxes = int(action_space.n) - N_HOLDS
        self.layout = Layout.of(self.n_boxes)
        self.reward_scale, self.gated, self.table_width = reward_scale, gated, table_width
        if observation_space.shape != (vector_size(self.layout, self.players),):
            raise InputError(f"YahtzeePolicy needs Yahtzee-v0's vector observation, not {observation_space}.")
        super().__init__(
            observation_space,
            action_space,
            lr_schedule,
            net_arch or {"pi": [128, 64], "vf": [64, 64]},
            nn.SiLU,
            optimizer_class=optimizer_class,
            optimizer_kwargs=optimizer_kwargs,
        )

    def _build(self, lr_schedule: Schedule) -> None:
        arch = self.net_arch
        actor, critic = (arch["pi"], arch["vf"]) if isinstance(arch, dict) else (arch, arch)
        networks = {
            "policy_net": Body(self.layout.size, actor, self.gated, self.table_width),
            "value_net": Body(self.layout.faces.start, critic, self.gated, self.table_width),
        }
        self.mlp_extractor = nn.ModuleDict(networks)  # type: ignore[assignment]
        traits = nn.functional.pad(TRAITS[:FIRST_ROLL], (0, 0, 0, output_count(self.n_boxes) - FIRST_ROLL))
        self.action_net = TraitHead(actor[-1], traits)
        self.points_weight = nn.Parameter(torch.zeros(self.n_boxes))
        self.value_net = nn.Linear(critic[-1], 1)
        self.init_weights(self.value_net, gain=0.01)
        self.roll_net = TraitHead(critic[-1], TRAITS[FIRST_ROLL:])
        self.action_dist = LeanDistribution(N_HOLDS + self.n_boxes)
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)  # type: ignore[call-arg]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        names = (
            "observation_space",
            "action_space",
            "net_arch",
            "reward_scale",
            "optimizer_class",
            "optimizer_kwargs",
            "gated",
            "table_width",
        )
        return {"lr_schedule": self._dummy_schedule} | {name: getattr(self, name) for name in names}

    def _lookup(self, index: Callable[[Layout, Floats], Ints], obs: Tensor) -> Tensor:
        return torch.as_tensor(index(self.layout, obs.numpy(force=True)), device=obs.device)

    def _logits(self, obs: Tensor) -> Tensor:
        outputs = self.action_net(self.mlp_extractor.policy_net(obs, self._lookup(table_rows, obs)))
        index = self._lookup(output_of_action, obs)
        by_points = obs[:, self.layout.points] * (POINTS_SCALE * self.points_weight)
        logits: Tensor = outputs.gather(1, index) + nn.functional.pad(by_points, (N_HOLDS, 0))
        return logits

    def _hidden_and_level(self, obs: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.mlp_extractor.value_net(
            obs[:, : self.layout.faces.start], self._lookup(table_rows, obs)
        )
        first_guess = obs[:, self.layout.turns_left] * (self.n_boxes * POINTS_A_TURN / POINTS_A_UNIT)
        return hidden, (self.value_net(hidden) + first_guess).squeeze(1)

    def get_distribution(self, obs: Any, action_masks: Any = None) -> LeanDistribution:
        logits = self._logits(obs.float())
        return LeanDistribution(logits.shape[1]).proba_distribution(logits, action_masks)

    def predict_values(self, obs: Any) -> Tensor:
        return self.values_and_averages(obs)[0].unsqueeze(1)

    def values_and_averages(
        self, obs: Tensor, odds: Tensor | None = None, rows: Tensor | None = None
    ) -> tuple[Tensor, ...]:
        """Each position's value and, given `odds[row, roll]`, its mean over the rolls by its row's odds."""
        obs = obs.float()
        hidden, level = self._hidden_and_level(obs)

        def value(weight: Tensor, bias: Tensor, index: Tensor) -> Tensor:
            offset: Tensor = (weight.index_select(0, index) * hidden).sum(dim=1) + bias.index_select(0, index)
            return (level + offset) * (POINTS_A_UNIT * self.reward_scale)

        rolls = self._lookup(rolls_shown, obs)
        weight, bias = self.roll_net.weight, self.roll_net.bias
        values = value(weight, bias, rolls)
        if odds is None or rows is None:
            return (values,)
        return values, value(odds @ weight, odds @ bias, rows)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        require_raw(obs.numpy(force=True))
        distribution = self.get_distribution(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, self.predict_values(obs), distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution = self.get_distribution(obs, action_masks)
        return self.predict_values(obs), distribution.log_prob(actions), distribution.entropy()
