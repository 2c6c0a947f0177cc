"""The jobs users ask for, shared by the window, the command line and Python."""
