from tests.providers.vendors import vendors
from tests.providers.wire import wire

__all__ = ["vendors", "wire"]
