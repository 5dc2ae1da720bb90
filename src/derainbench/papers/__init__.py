"""Papers' tables, figures and claims, as data."""
