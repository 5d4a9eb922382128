"""Every kind of agent, and how a name or a file becomes one."""
