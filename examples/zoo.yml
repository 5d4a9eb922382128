# Hyperparameters for RL Baselines3 Zoo. zoo_train.py has the command.
Yahtzee-v0:
  policy: MlpPolicy
  policy_kwargs: dict(net_arch=[128, 128], activation_fn=nn.SiLU)
  n_timesteps: 500_000
  n_envs: 64
  n_steps: 32
  batch_size: 256
  n_epochs: 2
  learning_rate: lin_3e-3
  gamma: 1.0
  gae_lambda: 0.5
  ent_coef: 0.03
  # The observations are already in [0, 1], and left alone they let the saved .zip play by itself.
  normalize: dict(norm_obs=False, norm_reward=True)
  callback:
    - yahtzee_agents.ppo.RecorderCallback:
        folder: runs/zoo-ppo
        every: 50_000
