"""What the benchmarks of a cluster share: its settings, and what a process holds."""

from dataclasses import dataclass
from typing import Self

import psutil

from benchmarks import mock_model

CONNECTIONS = 10
"""The most that a process may have to the database."""


def variables(model_url: str) -> dict[str, str]:
    return {
        "CHATAPP_MODEL_BASE_URL": model_url,
        "CHATAPP_MODEL": mock_model.NAME,
        "CHATAPP_EMBEDDING_MODEL": "off",
        "CHATAPP_PLAIN_TITLES": "true",
    }


@dataclass(frozen=True)
class Holdings:
    """As the kernel counts them, so a connection outside chatapp's pools counts too."""

    mebibytes: float
    threads: int
    database_connections: int
    descriptors: int

    @classmethod
    def of(cls, pid: int, database_port: int) -> Self:
        process = psutil.Process(pid)
        ports = [each.raddr.port for each in process.net_connections("tcp4") if each.raddr]
        resident = process.memory_info().rss / 2**20
        return cls(resident, process.num_threads(), ports.count(database_port), process.num_fds())
