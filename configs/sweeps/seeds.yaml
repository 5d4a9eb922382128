# The default recipe on three seeds. docs/settings.md explains the keys.
format: 1
config: default
seeds: [0, 1, 2]
