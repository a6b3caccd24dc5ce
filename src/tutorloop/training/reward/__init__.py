"""Training the reward model: its data, its loss, solving its heads and tuning its backbone."""
