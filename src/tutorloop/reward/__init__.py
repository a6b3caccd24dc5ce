"""The reward model, what it learns from, and scoring."""
