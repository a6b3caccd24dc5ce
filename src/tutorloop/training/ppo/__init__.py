"""PPO: `episodes` plays, `experience` values what was played, `trainer` learns from it."""
