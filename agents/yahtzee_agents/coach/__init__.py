"""Perfect play, explained to a person: hints during a game, and a review after it."""
