"""A trained network without torch: its weights file, its NumPy copy, and what that shares with `ppo`."""
