"""The game as numbers: actions, lookup tables, states, observations, and the dice that a seed gives."""
