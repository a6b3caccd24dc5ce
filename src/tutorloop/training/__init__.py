"""The three trainers: SFT, the reward model and PPO."""
