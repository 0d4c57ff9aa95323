"""Conversations going in and out: imports, exports and copies."""
