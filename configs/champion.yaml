# The strongest agent for a CPU: the default's method, with a larger network and a longer, cooler run.
format: 1
steps: 100M
actor_layers: [256, 256]
critic_layers: [256, 256]
table_width: 32
n_envs: 2048
batch_size: 2048
temperature: 1.5
final_temperature: 0.11
learning_rate: 4e-3
momentum: 0.95
weight_decay: 0.01
validations: 10
validation_games: 20_000
evaluation_games: 100_000
threads: 1
