"""The built-in model: llama.cpp in a supervised child process. See `docs/built-in-model.md`.

Only `child` imports llama.cpp, NumPy and the hub's client, and only the child process imports `child`.
"""

from chatapp.providers.builtin.standby import Standby
from chatapp.providers.builtin.status import Status
from chatapp.providers.builtin.supervisor import BuiltinModel

__all__ = ["BuiltinModel", "Standby", "Status"]
