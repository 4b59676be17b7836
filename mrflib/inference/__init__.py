"""Inference in pairwise models, one algorithm a module."""
