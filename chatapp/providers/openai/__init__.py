"""Any model behind an OpenAI-compatible `/chat/completions`."""

from chatapp.providers.openai.endpoint import Endpoint
from chatapp.providers.openai.model import OpenAIModel
from chatapp.providers.openai.standalone import connect

__all__ = ["Endpoint", "OpenAIModel", "connect"]
