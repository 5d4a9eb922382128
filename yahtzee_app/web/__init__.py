"""The table in a browser. It needs the `web` extra."""
