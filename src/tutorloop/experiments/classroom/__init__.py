"""Measuring the simulated classroom: experiments on it, its likeness to real lessons, and the labeller."""
