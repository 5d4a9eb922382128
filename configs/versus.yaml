# From the pretrained agent, learn to win against perfect solitaire play. `--set opponent=self` plays past selves.
format: 1
start_from: ppo
opponent: optimal
steps: 20M
gae_lambda: 0.3
temperature: 0.7
final_temperature: 0.25
learning_rate: 3e-3
momentum: 0.95
validations: 2
validation_games: 40_000
evaluation_games: 20_000
threads: 1
