"""Estimates against references: reading them, lining them up, and the scores."""
