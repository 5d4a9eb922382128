"""The `yahtzee` command. It reads arguments and prints; the other two packages do the work."""

__all__: list[str] = []
