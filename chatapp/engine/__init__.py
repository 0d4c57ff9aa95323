"""Agents and their tool loop. The engine yields events, stores nothing and imports no Django."""
