"""Muon (Keller Jordan and others, 2024) for the hidden layers' matrices, and AdamW for the rest.

`torch.optim.Muon` can only compute in bfloat16, which is some thirty times slower than float32 on a
processor that lacks it.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.ppo.threads import Helper

QUINTIC = (3.4445, -4.7750, 2.0315)
ITERATIONS = 3  # the usual five learn no faster here
ADAM_RMS = 0.2  # the usual size of an AdamW update, which Muon's is scaled to, so that they share a rate

Group = dict[str, Any]  # a group of parameters and its settings, as torch types it


def orthogonalized(matrix: Tensor) -> Tensor:
    """The matrix with its singular values pushed near one, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    linear, cubic, quintic = QUINTIC
    x: Tensor = matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x


class Muon(torch.optim.Optimizer):
    """An optimizer that gives `matrices` Muon's steps, and the `others` AdamW's. It iterates in `dtype`.

    Its state is made at once, and only ever changed in place. Its rate may be a tensor.
    """

    def __init__(
        self,
        matrices: Sequence[Tensor],
        others: Sequence[Tensor],
        helper: Helper | None = None,
        dtype: torch.dtype = torch.float32,
        momentum: float = 0.95,
        lr: float = 0.0,
        weight_decay: float = 0.0,
    ) -> None:
        settings = {"lr": lr, "weight_decay": weight_decay, "betas": (0.9, 0.999), "eps": 1e-8}
        super().__init__([{"params": matrices}, {"params": others}], settings)
        self._helper = helper or Helper()
        self._dtype = dtype
        self._momentum = momentum

    def add_param_group(self, param_group: Group) -> None:
        """Add a group with its state. The base class would import torch's compiler, which takes a second."""
        param_group = param_group | {"params": list(param_group["params"])}
        for weights in param_group["params"]:
            if self.param_groups:
                averages = {name: torch.zeros_like(weights) for name in ("exp_avg", "exp_avg_sq")}
                self.state[weights] = {"step": torch.zeros((), device=weights.device), **averages}
            else:  # the first group is Muon's
                self.state[weights] = {"momentum": torch.zeros_like(weights)}
        self.param_groups.append(self.defaults | param_group)

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        matrices, *other_groups = self.param_groups
        pairs = _gradients(matrices).items()
        stepped = [self._helper.start(partial(self._step_matrix, *pair)) for pair in pairs]
        for group in other_groups:
            self._step_with_adamw(group)
        for finish in reversed(stepped):
            finish()

    @torch.no_grad()
    def _step_with_adamw(self, group: Group) -> None:
        used = _gradients(group)
        adamw(
            params=list(used),
            grads=list(used.values()),
            exp_avgs=[self.state[parameter]["exp_avg"] for parameter in used],
            exp_avg_sqs=[self.state[parameter]["exp_avg_sq"] for parameter in used],
            max_exp_avg_sqs=[],
            state_steps=[self.state[parameter]["step"] for parameter in used],
            fused=True,
            amsgrad=False,
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            lr=group["lr"],
            weight_decay=group["weight_decay"],
            eps=group["eps"],
            maximize=False,
        )

    @torch.no_grad()
    def _step_matrix(self, matrix: Tensor, grad: Tensor) -> None:
        group = self.param_groups[0]
        momentum = self.state[matrix]["momentum"].lerp_(grad, 1 - self._momentum)
        update = orthogonalized(grad.lerp(momentum, self._momentum).to(self._dtype))
        scale = ADAM_RMS * max(matrix.shape) ** 0.5
        matrix.sub_((group["weight_decay"] * matrix).add_(update, alpha=scale).mul_(group["lr"]))


def _gradients(group: Group) -> dict[Tensor, Tensor]:
    """Map a group's weights to their gradients, leaving out layers that a user's network did not use."""
    return {parameter: parameter.grad for parameter in group["params"] if parameter.grad is not None}


def optimizer_for(config: Config, policy: torch.nn.Module, helper: Helper) -> Muon:
    """The optimizer that a config describes, for those of a policy's weights that are not frozen."""
    hidden_layers = policy.get_submodule("mlp_extractor").modules() if config.optimizer == "muon" else ()
    for_muon = {layer.weight for layer in hidden_layers if isinstance(layer, torch.nn.Linear)}
    learning = [parameter for parameter in policy.parameters() if parameter.requires_grad]
    return Muon(
        [parameter for parameter in learning if parameter in for_muon],
        [parameter for parameter in learning if parameter not in for_muon],
        helper,
        torch.bfloat16 if config.precision == "bfloat16" else torch.float32,
        momentum=config.momentum,
        weight_decay=config.weight_decay,
    )
