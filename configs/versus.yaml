# From the pretrained agent, learn to win against perfect solitaire play. `--set opponent=self` plays past selves.
format: 1
start_from: ppo
opponent: optimal
steps: 20M
gae_lambda: 0.3
temperature: 1.0
final_temperature: 0.5
learning_rate: 2e-3
validations: 4
validation_games: 30_000
evaluation_games: 100_000
threads: 1
