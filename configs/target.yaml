# Learn to reach a score. It first learns to play for points, as the default recipe does, and then corrects that.
format: 1
target: 300
steps: 24M
gae_lambda: 0.3
temperature: 0.5
final_temperature: 0.1
learning_rate: 5e-3
momentum: 0.95
validations: 4
validation_games: 5000
evaluation_games: 20_000
