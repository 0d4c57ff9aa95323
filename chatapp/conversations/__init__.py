"""Conversations, their sessions and their transcripts."""
