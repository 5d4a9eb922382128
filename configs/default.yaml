# The default recipe, with every setting spelt out. docs/settings.md explains them.
# It uses the odds of the dice (average_rolls), and never the solver.
format: 1
rules: official
seed: 0
steps: 2.2M
start_from: ""
opponent: ""
target: 0

# Your own code, each as file.py:name. docs/hooks.md explains them.
actor: ""
critic: ""
reward: ""
starts: ""
callback: ""

policy: yahtzee
actor_layers: [128, 64]
critic_layers: [128, 128]
gated: true
table_width: 16

n_envs: auto
n_steps: 8
batch_size: auto
n_epochs: 1
average_rolls: true
gamma: 1.0
gae_lambda: 0.4
reward_scale: 0.02
clip_range: 0.2
vf_coef: 3.0
temperature: 2.0
final_temperature: 0.35
ent_coef: 0.0
final_ent_coef: 0.0

optimizer: muon
learning_rate: 1.3e-2
momentum: 0.85
warmup: 0.02
weight_decay: 0.02
max_grad_norm: 1.0

validations: 5
validation_games: 1000
evaluation_games: 10_000
checkpoint_seconds: 60
threads: auto
precision: auto
device: auto
