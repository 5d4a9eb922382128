"""The agents on offer, the processes that they think in, and their turns at a table."""
