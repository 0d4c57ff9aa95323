"""Asking with a history that the caller supplies, as OpenAI's clients do."""
