# Maxi Yatzy on a CPU: the default's method, with a larger network and a longer run.
format: 1
rules: maxi-yatzy
steps: 30M
actor_layers: [256, 192]
critic_layers: [256, 192]
table_width: 16
n_envs: 2048
batch_size: 2048
temperature: 1.5
final_temperature: 0.2
learning_rate: 5e-3
momentum: 0.95
weight_decay: 0.01
validations: 20
validation_games: 2000
evaluation_games: 20_000
threads: 1
