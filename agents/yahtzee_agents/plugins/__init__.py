"""Users' own code: the only place that loads, copies, hashes or trusts it."""
