"""Each part of yahtzee-env, timed beside a peer. docs/performance.md has the figures."""
