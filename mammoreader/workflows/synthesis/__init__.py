"""Sampling, training and assessing generators."""
