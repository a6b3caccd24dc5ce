"""The trainers: SFT, the reward model, PPO and the labeller of talk moves."""
