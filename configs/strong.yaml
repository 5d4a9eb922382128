# Past 254 in a minute or two: the default's method, with a wider actor and a longer, cooler run.
format: 1
steps: 7M
actor_layers: [128, 128]
gae_lambda: 0.25
temperature: 2.0
final_temperature: 0.25
learning_rate: 7e-3
momentum: 0.95
validations: 4
