"""Procrastinate's queue, through Django's connection.

So a job is committed together with what calls for it, and a server needs neither Procrastinate's code nor
connections for it. A job only brings a conversation to a worker, and the lease decides who runs it: one that
is doubled finds nothing to do, and one that is lost is made again by the next patrol.
"""

from collections.abc import Collection
from uuid import UUID

from django.db import connection

from chatapp.events import statements
from chatapp.models.transactions import writing

RUNS = "runs"
PERIODIC = "periodic"
HEARTBEAT_SECONDS = 3
SILENCE_SECONDS = 15
"""A worker that has been silent for so long is taken for dead."""


def add(conversation_id: UUID) -> None:
    """In a transaction that has locked the conversation. A job that still waits is not added again."""
    _insert([conversation_id.hex])


def add_missing(conversation_ids: Collection[UUID]) -> None:
    if not conversation_ids:
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT id FROM unnest(%s::uuid[]) AS id WHERE NOT EXISTS (SELECT FROM procrastinate_jobs "
            "WHERE status = 'todo' AND queueing_lock = replace(id.id::text, '-', ''))",
            [list(conversation_ids)],
        )
        missing = [id for (id,) in cursor.fetchall()]
    if missing:
        with writing():  # An action's locks. One that is taken is left to the next patrol.
            _insert(list(statements.lock_conversations(missing, wait=False)))


def live_workers() -> int:
    with connection.cursor() as cursor:
        cursor.execute("SELECT to_regclass('procrastinate_workers') IS NOT NULL")
        if not cursor.fetchone()[0]:  # No process of the cluster has started yet.
            return 0
        cursor.execute(
            "SELECT count(*) FROM procrastinate_workers "
            "WHERE last_heartbeat > now() - make_interval(secs => %s)",
            [SILENCE_SECONDS],
        )
        return int(cursor.fetchone()[0])


def clear_stalled() -> None:
    """A job is deleted as it ends. These are the ones whose worker died, or could not say so."""
    with connection.cursor() as cursor:
        cursor.execute(
            "DELETE FROM procrastinate_jobs AS job WHERE status = 'doing' AND (NOT EXISTS ("
            "SELECT FROM procrastinate_workers WHERE id = job.worker_id "
            "AND last_heartbeat > now() - make_interval(secs => %s)"
            ") OR EXISTS (SELECT FROM procrastinate_events WHERE job_id = job.id AND type = 'started' "
            "AND at < now() - interval '1 hour'))",
            [SILENCE_SECONDS],
        )


def _insert(keys: list[str]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO procrastinate_jobs (queue_name, task_name, queueing_lock, args) "
            "SELECT %s, %s, key, jsonb_build_object('conversation', key) FROM unnest(%s::text[]) AS key "
            "ON CONFLICT (queueing_lock) WHERE status = 'todo' DO NOTHING",
            [RUNS, RUNS, keys],
        )
