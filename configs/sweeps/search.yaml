# A search for the best short run. docs/settings.md explains the keys.
format: 1
config: default
set:
  steps: 1M
seeds: [100, 101]
trials: 12
search:
  learning_rate: {low: 2e-3, high: 2e-2, log: true}
  gae_lambda: {low: 0.0, high: 0.9}
  actor_layers: [[64, 64], [128, 128]]
