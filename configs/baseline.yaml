# Stable-Baselines3's stock MlpPolicy, Adam and ordinary advantages: what a new idea should beat.
format: 1
steps: 5M
policy: mlp
actor_layers: [128, 128]
critic_layers: [128, 128]
n_envs: 512
n_steps: 16
batch_size: 1024
average_rolls: false
gae_lambda: 0.5
vf_coef: 1.0
temperature: 0
final_temperature: 0
ent_coef: 0.06
final_ent_coef: 0.01
optimizer: adam
learning_rate: 4e-3
weight_decay: 0.0
validations: 10
