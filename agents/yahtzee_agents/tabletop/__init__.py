"""A game among people and agents, as it lies on a table. The terminal and the browser both play this."""
