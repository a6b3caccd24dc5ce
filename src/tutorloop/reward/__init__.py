"""The reward model and what it learns from, and every other source of reward."""
