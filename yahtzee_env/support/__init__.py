"""Helpers that know nothing of the rules: typed text, files, memory, processes and optional packages."""
