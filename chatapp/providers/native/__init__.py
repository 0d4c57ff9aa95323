"""Anthropic's, Gemini's and OpenAI's own APIs. Importing this does not import their SDKs."""

from chatapp.providers.native.model import NativeModel

__all__ = ["NativeModel"]
