"""The chain experiment: the tutor's chains against one simple prompt, scored blind."""
