# The default policy, learning from its games alone: it never uses the odds of the dice.
# Its advantages are noisier, so it takes larger batches and more steps.
format: 1
steps: 6M
n_envs: 2048
batch_size: 2048
average_rolls: false
