# The default policy, learning from its games alone: it never uses the odds of the dice.
# Its advantages are noisier, so it takes a lower rate and less entropy.
format: 1
steps: 8M
average_rolls: false
gae_lambda: 0.5
ent_coef: 0.12
final_ent_coef: 0.03
learning_rate: 7e-3
