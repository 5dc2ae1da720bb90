"""Scores, costs and timings."""
