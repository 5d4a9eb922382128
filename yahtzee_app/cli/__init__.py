"""What the subcommands share: their options, and how results and errors are worded and printed."""
