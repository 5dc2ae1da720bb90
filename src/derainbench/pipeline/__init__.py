"""Runs the workflow's jobs, and forecasts their time."""
