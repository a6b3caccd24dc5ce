"""Care of learners: the screen for distress, and telling the school."""
