"""Courses: reading them, and finding passages in them."""
