# The default policy, learning from its games alone: it never uses the odds of the dice.
# Its advantages are noisier, so it takes more steps.
format: 1
steps: 6M
average_rolls: false
