"""The gate: whether a candidate is a better tutor than the one in production."""
