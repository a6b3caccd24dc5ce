"""The JSON API and the page. No logic."""
