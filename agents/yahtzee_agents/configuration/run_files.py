"""The names of what a run's folder holds. Training writes these, and loading and plotting read them."""

CONFIG = "config.yaml"
BEST = "best.safetensors"  # the weights at the best validation
LAST = "last.safetensors"  # the weights at the latest checkpoint
CHECKPOINT = "checkpoint.safetensors"
LOGS = "tensorboard"
HOOKS = "hooks"  # the copies of a user's code
RECORDING = "run.json"  # what a `Recorder` writes, in place of all but the logs

SCORE_CURVE = "validation/expected_score"
WIN_SHARE_CURVE = "validation/win_share"
CHANCE_CURVE = "validation/chance"
