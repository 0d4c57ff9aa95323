"""Members who answer on their own, compare their answers and vote."""

from chatapp.engine.council.sitting import Council

__all__ = ["Council"]
