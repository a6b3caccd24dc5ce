"""A local Argilla without Docker: its programs, its home, and its processes."""
