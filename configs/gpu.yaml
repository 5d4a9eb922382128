# The recipe of the pretrained `ppo`, for a GPU: the default's method, with a large network and a very long, cold run.
format: 1
steps: 1500M
actor_layers: [384, 384]
critic_layers: [384, 384]
table_width: 32
n_envs: 32768
n_steps: 4
batch_size: 32768
gae_lambda: 0.25
temperature: 1.5
final_temperature: 0.04
learning_rate: 3e-3
momentum: 0.95
weight_decay: 0.01
validations: 4
validation_games: 10_000
evaluation_games: 100_000
precision: bfloat16
device: cuda
