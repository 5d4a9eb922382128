"""Many games at once, as arrays. The vector environments, evaluation and duels are built on these."""
