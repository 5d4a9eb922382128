# Scandinavian Yatzy on a CPU: the default's method, wider and longer.
format: 1
rules: yatzy
steps: 12M
actor_layers: [128, 128]
critic_layers: [128, 128]
table_width: 16
n_envs: 1024
batch_size: 1024
temperature: 1.5
final_temperature: 0.25
learning_rate: 5e-3
momentum: 0.95
validations: 10
validation_games: 5000
evaluation_games: 100_000
threads: 1
