"""The subcommands, a file each. Each imports its libraries when it runs, so that `--help` is quick."""
