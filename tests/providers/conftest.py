from tests.providers.wire import wire

__all__ = ["wire"]
