"""Agents and the models that they use."""
