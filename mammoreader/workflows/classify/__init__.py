"""Scoring images and training classifiers."""
