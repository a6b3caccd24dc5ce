"""The student simulation engine: a student who errs as people do, and learns by degrees."""
