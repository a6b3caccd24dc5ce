"""Runs on a Slurm cluster: a job for each stage. Only `submit` loads torch."""
