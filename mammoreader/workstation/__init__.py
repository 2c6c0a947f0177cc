"""The workstation's state, without Qt: what hangs where, how it is shown, and what is drawn."""
