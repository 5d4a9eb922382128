"""RL Baselines3 Zoo's own training command, with sb3-contrib's MaskablePPO added as `--algo maskable_ppo`.

python examples/zoo_train.py --algo maskable_ppo --env Yahtzee-v0 --conf-file examples/zoo.yml \
    --eval-freq -1 --seed 0
"""

from rl_zoo3.train import train
from rl_zoo3.utils import ALGOS
from sb3_contrib import MaskablePPO

import yahtzee_env  # noqa: F401  (registers Yahtzee-v0)

if __name__ == "__main__":
    ALGOS["maskable_ppo"] = MaskablePPO
    train()
