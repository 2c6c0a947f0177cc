"""Breast arterial calcification: simulation, segmentation and measurement."""
