"""`YahtzeeTarget-v0`: solitaire for a target score, alone or in a batch."""

from typing import Any

from yahtzee_env.env import YahtzeeEnv
from yahtzee_env.goals import Target
from yahtzee_env.rules import DEFAULT_TARGET, RulesLike, checked_target
from yahtzee_env.simulation.arguments import LABEL
from yahtzee_env.simulation.match_observation import WITH_TARGET, match_space


class TargetEnv(YahtzeeEnv):
    """Solitaire Yahtzee, in which all that counts is reaching a score. docs/target.md has the details.

    ## Actions
    As in `Yahtzee-v0`.

    ## Observation
    `Yahtzee-v0`'s, and then the points still needed. In the vector, they are a share of the highest score.

    ## Rewards
    1 on the last step if the total is at least the target. Every other reward is 0.

    ## Arguments
    - `target`: the score to reach.
    - The rest are `Yahtzee-v0`'s.
    """

    def __init__(
        self,
        rules: RulesLike = "official",
        target: int = DEFAULT_TARGET,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        self.target = checked_target(target)
        super().__init__(rules, render_mode=render_mode, **arguments)
        self.observation_space = match_space(self.rules, self._arguments.observation, WITH_TARGET)
        getattr(self.action_space, LABEL)["target"] = self.target

    def _fill(self, box: int) -> float:
        points = super()._fill(box)
        return float(Target(self.target).reward(points, not self._open, self._total))

    def _observe(self, illegal: bool) -> tuple[Any, dict[str, Any]]:
        observation, info = super()._observe(illegal)
        return Target(self.target).observe(self.rules, observation, self._total), info
