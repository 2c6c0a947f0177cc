"""Classifiers of whole mammograms: three published methods and a better one."""
