# The recipe of the pretrained `ppo` for Scandinavian Yatzy: the default's, for four times as long.
format: 1
rules: yatzy
steps: 12M
temperature: 1.5
final_temperature: 0.25
learning_rate: 5e-3
validation_games: 5000
evaluation_games: 100_000
threads: 1
