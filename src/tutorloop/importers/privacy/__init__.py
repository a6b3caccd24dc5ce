"""Keeping people out of the records."""
