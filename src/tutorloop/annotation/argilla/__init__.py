"""The one adapter to Argilla 2.8. It speaks REST, since the SDK loses ranks."""
