"""One typed prompt per job that a model does."""
