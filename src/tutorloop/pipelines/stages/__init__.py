"""The stages of a run. Each `plan` checks and tokenises its inputs, and loads no weights."""
