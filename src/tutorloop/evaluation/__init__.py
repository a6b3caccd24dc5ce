"""Measures on held-out problems, their intervals, and the report."""
