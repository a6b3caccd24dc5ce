"""The simulated classroom: cycles of talk among a teacher and students who influence each other."""
