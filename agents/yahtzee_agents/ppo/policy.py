"""An actor and a critic made for this game. They see the vector observation and nothing else.

The attributes' names (`mlp_extractor`, `action_net` and so on) are Stable-Baselines3's, and they name the
tensors in every saved file. `players/learned_agent.py` repeats the actor in NumPy.
"""

from collections.abc import Callable
from functools import cached_property, partial
from itertools import product
from typing import Any, NamedTuple, TypeAlias

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from yahtzee_agents.network.logit_layout import (
    POINTS_A_TURN,
    POINTS_A_UNIT,
    POINTS_SCALE,
    embedding_rows,
    embedding_size,
    output_count,
    output_of_action,
)
from yahtzee_agents.network.traits import keep_traits, roll_traits
from yahtzee_agents.ppo.body import Body, OwnBody
from yahtzee_agents.ppo.distribution import LeanDistribution
from yahtzee_agents.ppo.heads import TraitHead
from yahtzee_agents.ppo.masks import masks_shown
from yahtzee_env.encoding.arrays import Array, beside
from yahtzee_env.encoding.observation import Layout, require_raw, rolls_shown
from yahtzee_env.errors import InputError
from yahtzee_env.goals import POINTS, Goal, Space
from yahtzee_env.migrations import Fields, Upgraded
from yahtzee_env.rules import MAX_BOXES, MAX_DICE, MAX_ROLLS, Rules
from yahtzee_env.simulation.arguments import LABEL

MakeModule = Callable[[int], nn.Module]  # from the number of inputs
Inputs: TypeAlias = Any  # a batch of observations, or the features that a policy has made of them


class Features(NamedTuple):
    """A batch of observations with what follows from them. The policy takes these in their place."""

    vectors: Tensor
    rows: Tensor  # of the embeddings
    rolls: Tensor
    outputs: Tensor  # [position, action]: which of the actor's outputs is each action's logit
    points: Tensor  # [position, action]: a box's points, as in the vector, and 0 for a hold


class YahtzeePolicy(Upgraded, MaskableActorCriticPolicy):
    """A policy for `MaskablePPO`, under any rules: `MaskablePPO(YahtzeePolicy, env)`.

    The actor has an output for each set of dice to keep, and for each box and size of score. Each action's
    logit is picked from those, so a move is learned once, whatever the other dice are.

    The critic does not see the dice. From the card and the rolls left, it gives a base value, and an offset
    for each roll. One pass then values every roll that could have come up.

    Given no mask, it works the mask out from the observation.

    Args:
        net_arch: The hidden layers' widths: a list, or a dict with a list for `pi` and one for `vf`.
        reward_scale: The reward that the learner gets for one point.
        gated: Whether the hidden layers after the first are gated.
        table_width: The width of an embedding of the upper section's state, or 0 for none.
        activation_fn: The class of the hidden layers' activation.
        actor: A callable from the number of inputs to a module, which replaces the actor's hidden layers.
        critic: The same for the critic, whose inputs are the observation without the dice.
    """

    goal: Goal = POINTS  # the one whose observation it takes
    action_net: TraitHead

    def __init__(
        self,
        observation_space: Space,
        action_space: spaces.Discrete,
        lr_schedule: Schedule,
        net_arch: list[int] | dict[str, list[int]] | None = None,
        reward_scale: float = 1.0,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: Fields | None = None,
        *,
        gated: bool = False,
        table_width: int = 0,
        activation_fn: type[nn.Module] = nn.SiLU,
        actor: MakeModule | None = None,
        critic: MakeModule | None = None,
    ) -> None:
        self.layout = self._layout_of(observation_space, action_space)
        self.n_boxes = self.layout.actions.n_boxes
        self.reward_scale = reward_scale
        self.gated = gated
        self.table_width = table_width
        self.own_bodies = {"actor": actor, "critic": critic}
        super().__init__(
            observation_space,
            action_space,
            lr_schedule,
            net_arch or {"pi": [128, 64], "vf": [64, 64]},
            activation_fn,
            optimizer_class=optimizer_class,
            optimizer_kwargs=optimizer_kwargs,
        )

    def _layout_of(self, observation_space: Space, action_space: spaces.Discrete) -> Layout:
        """The boxes, dice and rolls that give these spaces. A label tells two dice from three."""
        sizes = product(range(2, MAX_DICE + 1), range(1, MAX_ROLLS + 1))
        candidates = ((int(action_space.n) - 2**dice, dice, rolls) for dice, rolls in sizes)
        layouts = [Layout.sized(*candidate) for candidate in candidates if 1 <= candidate[0] <= MAX_BOXES]
        fitting = [layout for layout in layouts if observation_space.shape == (self.goal.size(layout),)]
        if len(fitting) > 1 and (label := getattr(action_space, LABEL, None)):
            fitting = [Layout.of(Rules(label["rules"]))]
        if len(fitting) != 1:
            raise InputError(f"YahtzeePolicy needs Yahtzee-v0's vector observation, not {observation_space}.")
        return fitting[0]

    def _build(self, lr_schedule: Schedule) -> None:
        arch = self.net_arch
        actor, critic = (arch["pi"], arch["vf"]) if isinstance(arch, dict) else (arch, arch)
        policy_net, actor_width = self._body("actor", self.layout.size, actor)
        value_net, critic_width = self._body("critic", self.layout.without_dice.stop, critic)
        self.mlp_extractor = nn.ModuleDict({"policy_net": policy_net, "value_net": value_net})  # type: ignore[assignment]
        dice = self.layout.dice
        without_traits = output_count(self.layout.actions) - dice.first_roll
        traits = torch.tensor(keep_traits(dice.count)[: dice.first_roll])
        traits = nn.functional.pad(traits, (0, 0, 0, without_traits))
        self.action_net = TraitHead(actor_width, traits)
        self.points_weight = nn.Parameter(torch.zeros(self.n_boxes))
        self.value_net = nn.Linear(critic_width, 1)
        self.init_weights(self.value_net, gain=0.01)
        self.roll_net = TraitHead(critic_width, torch.tensor(roll_traits(dice.count)))
        self.action_dist = LeanDistribution(self.layout.actions.size)
        self._plan_optimizer(lr_schedule)

    def _plan_optimizer(self, lr_schedule: Schedule) -> None:
        learning = [parameter for parameter in self.parameters() if parameter.requires_grad]
        kind: Callable[..., torch.optim.Optimizer] = self.optimizer_class
        self.new_optimizer = partial(kind, learning, lr=lr_schedule(1), **self.optimizer_kwargs)

    @cached_property
    def optimizer(self) -> torch.optim.Optimizer:  # type: ignore[override]
        """The stock optimizer, made on first use. Playing needs none, and making one takes a second."""
        return self.new_optimizer()

    def _body(self, part: str, features: int, widths: list[int]) -> tuple[nn.Module, int]:
        """The hidden layers of the actor or the critic, and their last width."""
        if make_module := self.own_bodies[part]:
            body = OwnBody(part, make_module, features)
            return body, body.width(_sample_observations(self.layout)[:, :features])
        table_shape = embedding_size(self.layout), self.table_width
        return Body(features, widths, self.gated, table_shape, self.activation_fn), widths[-1]

    def _get_constructor_parameters(self) -> Fields:
        names = (
            "observation_space",
            "action_space",
            "net_arch",
            "reward_scale",
            "optimizer_class",
            "optimizer_kwargs",
            "gated",
            "table_width",
            "activation_fn",
        )
        parameters = {name: getattr(self, name) for name in names} | self.own_bodies
        return {"lr_schedule": self._dummy_schedule} | parameters

    def combined_weights(self) -> dict[str, Tensor]:
        """The heads' weights as those of plain linear layers, which is how the NumPy copy reads them."""
        return {"action_net.weight": self.action_net.weight}

    def features(self, obs: Inputs) -> Inputs:
        """All that follows from observations and never changes in learning, unless it is given already."""
        return obs if isinstance(obs, tuple) else self._features(obs.float())

    def _features(self, vectors: Tensor) -> Inputs:
        rolls = rolls_shown(self.layout, vectors)
        outputs = output_of_action(self.layout, vectors, rolls)
        points = self._by_action(vectors[:, self.layout.points])
        return Features(vectors, embedding_rows(self.layout, vectors), rolls, outputs, points)

    def _by_action(self, by_box: Tensor) -> Tensor:
        """A number for each box, after a zero for each hold."""
        return nn.functional.pad(by_box, (self.layout.actions.n_holds, 0))

    def _logits(self, features: Features) -> Tensor:
        """Each action's logit: its output, plus for a box a learned weight times the box's points."""
        outputs = self.action_net(self.mlp_extractor.policy_net(features.vectors, features.rows))
        chosen: Tensor = outputs.gather(1, features.outputs).float()
        return chosen.addcmul(features.points, self._by_action(POINTS_SCALE * self.points_weight))

    def _hidden_and_guess(self, vectors: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """The critic's last hidden layer, and the first guess that it adds to, in `POINTS_A_UNIT`s."""
        # bfloat16 would round a value to the nearest point or so.
        hidden = self.mlp_extractor.value_net(vectors[:, self.layout.without_dice], rows).float()
        turns_left = vectors[:, self.layout.turns_left.start]
        return hidden, turns_left * (self.n_boxes * POINTS_A_TURN / POINTS_A_UNIT)

    def _head_by_roll(self) -> tuple[Tensor, Tensor]:
        """The critic's output layer, with a row for each roll: the base value plus that roll's offset."""
        return self.value_net.weight + self.roll_net.weight, self.value_net.bias + self.roll_net.bias

    def _action_logits(self, features: Inputs) -> Tensor:
        """The logits to play by. A subclass may correct those of `_logits`."""
        return self._logits(features)

    def get_distribution(self, obs: Inputs, action_masks: Array = None) -> LeanDistribution:
        if action_masks is None:
            action_masks = masks_shown(self.action_space, obs)
        logits = self._action_logits(self.features(obs))
        return LeanDistribution(logits.shape[1]).proba_distribution(logits, action_masks)

    def predict_values(self, obs: Inputs) -> Tensor:
        return self.values_and_averages(obs)[0].unsqueeze(1)

    def values_and_averages(self, obs: Inputs, keeps: Tensor | None = None) -> tuple[Tensor, ...]:
        """Each position's value and, if asked, its average over the rolls that could have come up instead.

        For the average, give `keeps`, the keep that each position was rolled from.
        """
        features = self.features(obs)
        hidden, guess = self._hidden_and_guess(features.vectors, features.rows)

        def value(weight: Tensor, bias: Tensor, index: Tensor) -> Tensor:
            weights = nn.functional.embedding(index, weight)
            output = (weights * hidden).sum(dim=1) + bias.index_select(0, index)
            return (guess + output) * (POINTS_A_UNIT * self.reward_scale)

        weight, bias = self._head_by_roll()
        values = value(weight, bias, features.rolls)
        if keeps is None:
            return (values,)
        odds = beside(self.layout.dice.odds, keeps)
        return values, value(odds @ weight, odds @ bias, keeps)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        require_raw(obs.numpy(force=True))
        distribution = self.get_distribution(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        return actions, self.predict_values(obs), distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Array = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution = self.get_distribution(obs, action_masks)
        return self.predict_values(obs), distribution.log_prob(actions), distribution.entropy()


def _sample_observations(layout: Layout) -> Tensor:
    """Two vectors like a game's first. On all zeros, a module that divides by a count would give NaN."""
    vector = torch.full((layout.size,), 0.5)
    vector[layout.open_boxes] = 1
    vector[layout.rolls_left] = torch.eye(layout.rolls)[-1]
    vector[layout.faces] = torch.arange(6 * layout.dice.count) < layout.dice.count  # every die shows 1
    return vector.repeat(2, 1)
