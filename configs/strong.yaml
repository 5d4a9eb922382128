# Past 254 in a minute or two: the default's method, with a wider critic and a longer, cooler run.
format: 1
steps: 7.4M
critic_layers: [160, 128]
table_width: 32
n_steps: 4
gae_lambda: 0.25
temperature: 2.0
final_temperature: 0.25
learning_rate: 7e-3
momentum: 0.95
max_grad_norm: 0.25
validations: 4
