"""All that goes on around the learner: tasks, validation, checkpoints, logs and sweeps."""
