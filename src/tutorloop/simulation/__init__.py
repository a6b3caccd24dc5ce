"""Simulated learners, on whom a tutor or a teacher can be tried."""
