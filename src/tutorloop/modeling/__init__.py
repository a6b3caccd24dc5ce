"""Tokenising, loading and packing, and the two model clients."""
