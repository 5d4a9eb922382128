"""What a page may ask for: a new table, a move, or a change of seats."""
