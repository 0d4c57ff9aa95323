"""`/v1/`: agents, teams and councils as the models of an OpenAI-compatible endpoint."""

from chatapp.api.completions.routes import application

__all__ = ["application"]
