"""Adapters that speak to models. Nothing here imports Django."""
