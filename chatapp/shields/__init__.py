"""Keeping text from storage and from models."""
