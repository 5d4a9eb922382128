# Stable-Baselines3's stock MlpPolicy, Adam and ordinary advantages: what a new idea should beat.
format: 1
steps: 5M
policy: mlp
critic_layers: [128, 128]
n_steps: 16
average_rolls: false
gae_lambda: 0.5
vf_coef: 1.0
ent_coef: 0.06
final_ent_coef: 0.01
optimizer: adam
learning_rate: 4e-3
weight_decay: 0.0
