"""The windows in which models are trained and assessed."""
