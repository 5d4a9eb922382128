"""A training run's settings: their keys and limits, the YAML files that hold them, and its folder's files."""
