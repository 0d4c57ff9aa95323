"""Erasing what has been kept long enough."""
