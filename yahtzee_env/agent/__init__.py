"""What an agent is. It is in this package because an environment's opponent may be any agent."""
