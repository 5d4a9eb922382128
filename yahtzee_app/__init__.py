"""The `yahtzee` command, with the game in a terminal and its web server."""

__all__: list[str] = []
