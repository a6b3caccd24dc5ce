"""The benchmark of simulated students."""
