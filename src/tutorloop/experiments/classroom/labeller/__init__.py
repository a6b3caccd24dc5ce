"""The classifier of talk moves, which reads simulated and real lessons alike."""
