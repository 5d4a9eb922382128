"""`YahtzeeTarget-v0`: solitaire for a target score."""

from typing import Any

from yahtzee_env.env import YahtzeeEnv
from yahtzee_env.goals import DEFAULT_TARGET, Target
from yahtzee_env.rules import RulesLike


class TargetEnv(YahtzeeEnv):
    """Solitaire Yahtzee, in which all that counts is reaching a score. docs/environment.md has the details.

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
        super().__init__(rules, render_mode=render_mode, goal=Target(target), **arguments)
        self.target = target
