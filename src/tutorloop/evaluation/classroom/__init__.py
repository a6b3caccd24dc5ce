"""Measuring the simulated classroom: experiments on it, and its likeness to real lessons."""
