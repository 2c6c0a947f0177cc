"""The coordinator's windows: building a study, following it, and its results."""
