"""Text to vectors: a small ONNX model in a child process, or an OpenAI-compatible `/embeddings`."""

from chatapp.providers.embeddings.embedder import CannotEmbed, Embedder, Embedding
from chatapp.providers.embeddings.local import LocalEmbedder
from chatapp.providers.embeddings.remote import RemoteEmbedder

__all__ = ["CannotEmbed", "Embedder", "Embedding", "LocalEmbedder", "RemoteEmbedder"]
