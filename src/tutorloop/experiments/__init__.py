"""The chain experiment, and the benchmarks of the simulated student and the simulated classroom."""
