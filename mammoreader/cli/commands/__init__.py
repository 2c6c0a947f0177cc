"""One module a command. Each has `register(commands)` and imports its workflow when run."""
