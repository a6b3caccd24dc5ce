"""Reinforcement learning. `trainer` has the loop, and `ppo` and `grpo` have what differs between them."""
