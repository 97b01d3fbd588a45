"""Generates Ferry's headers and entry points from the API table."""
