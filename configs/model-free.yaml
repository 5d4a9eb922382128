# The default policy, learning from its games alone: it never uses the odds of the dice.
# Its advantages are noisier, so it takes more steps, a wider actor and a lower rate.
format: 1
steps: 6M
actor_layers: [128, 128]
final_temperature: 0.5
learning_rate: 7e-3
momentum: 0.95
average_rolls: false
validations: 10
