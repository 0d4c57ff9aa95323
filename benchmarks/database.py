"""A PostgreSQL database that lasts for one run, so that no existing one is written to."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg

from benchmarks.failure import Failure


@contextmanager
def scratch_database(server_url: str) -> Iterator[str]:
    name = f"chatapp_benchmark_{secrets.token_hex(4)}"
    _execute(server_url, f"CREATE DATABASE {name}")
    try:
        parts = urlsplit(server_url)
        yield f"{parts.scheme}://{parts.netloc}/{name}?{parts.query}"
    finally:
        _execute(server_url, f"DROP DATABASE {name} WITH (FORCE)")


def _execute(url: str, statement: str) -> None:
    try:
        with psycopg.connect(url, autocommit=True, connect_timeout=5) as connection:
            connection.execute(statement)
    except psycopg.Error as error:
        raise Failure(f"{statement}: {error}") from None
