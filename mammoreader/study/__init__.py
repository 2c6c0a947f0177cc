"""Protocols, the study file, reading and packets."""
