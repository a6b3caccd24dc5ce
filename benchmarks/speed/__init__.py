"""What ppo.py, reward.py and sft.py share."""
