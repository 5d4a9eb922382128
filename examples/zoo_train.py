"""RL Baselines3 Zoo's own training command, with sb3-contrib's MaskablePPO added as `--algo maskable_ppo`.

python examples/zoo_train.py --algo maskable_ppo --env Yahtzee-v0 --conf-file examples/zoo.yml \
    --eval-freq -1 --seed 0

`--eval-freq -1` turns off the Zoo's own evaluation, which plays without the mask.
zoo.yml has the hyperparameters, and names the recorder's folder, `runs/zoo-ppo`.
"""

from rl_zoo3.train import train
from rl_zoo3.utils import ALGOS
from sb3_contrib import MaskablePPO

import yahtzee_env  # noqa: F401  (registers Yahtzee-v0)

if __name__ == "__main__":
    ALGOS["maskable_ppo"] = MaskablePPO
    train()
