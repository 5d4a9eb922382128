"""The names of what a run's folder holds. Training writes these, and loading and plotting read them."""

CONFIG = "config.yaml"
BEST = "best.safetensors"  # the weights at the best validation
LAST = "last.safetensors"  # the weights at the latest checkpoint
CHECKPOINT = "checkpoint.safetensors"
LOGS = "tensorboard"
HOOKS = "hooks"  # the copies of a user's code
FIRST_PHASE = "points"  # the folder of the run for points that a frozen policy comes from
RECORDING = "run.json"  # what a `Recorder` writes, in place of all but the logs
SWEEP = "sweep.json"  # in a sweep's folder
