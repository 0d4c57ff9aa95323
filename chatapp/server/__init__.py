"""Daphne, as `chatapp serve` runs it."""
