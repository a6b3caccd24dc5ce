"""A school's own tables and transcripts, and what is joined to them."""
