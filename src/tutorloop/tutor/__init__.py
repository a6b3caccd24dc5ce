"""The tutor: courses, its three loops, its store, and the model that it speaks with."""
