"""Whether the database can be reached, is of this version, and was written with this key."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db import Error as DatabaseFailure
from django.db import connection
from django.db.models import Exists, OuterRef, Q

from chatapp.agents import chat_models
from chatapp.doctor.findings import Finding, fail, first_line, ok, skip, warn
from chatapp.doctor.loading import Loaded
from chatapp.installation import agreement, schema
from chatapp.models import Agent, ChatModel, EmbeddingModel, Provider

MOST_MODELS = 20
_REMEDIES = {
    "invalid connection option": "Mend or remove that option after the ? in CHATAPP_DATABASE_URL.",
    "password": "Mend the user or the password in CHATAPP_DATABASE_URL.",
    "does not exist": "Create it, or mend its name in CHATAPP_DATABASE_URL.",
    "pg_hba": "Allow this host and user in PostgreSQL's pg_hba.conf.",
    "too many": "Raise PostgreSQL's max_connections, or run fewer processes.",
    "": "Start PostgreSQL, or mend the host and port in CHATAPP_DATABASE_URL.",
}


@dataclass
class Found:
    """What the later checks need from it."""

    is_readable: bool = False
    uses_builtin: bool | None = None
    """None if the database, which may name other models, cannot tell."""
    chat_models: list[ChatModel] = field(default_factory=list)
    embedding_tenants: list[int] = field(default_factory=list)
    """Those with an embedding model of their own."""


def check(loaded: Loaded, found: Found) -> Iterator[Finding]:
    is_sqlite = connection.vendor == "sqlite"
    if is_sqlite and not os.access(connection.settings_dict["NAME"], os.F_OK):
        found.uses_builtin = True
        yield ok("There is none yet. `chatapp serve` makes it.")
        return
    yield (reached := _sqlite() if is_sqlite else _postgresql())
    if reached.level != "ok":
        return
    schema.refuse_newer(state := schema.state())
    if state.pending:
        found.uses_builtin = None if state.applied else True
        yield warn(
            f"Migrations to apply: {len(state.pending)}.", "Start `chatapp serve`, which applies them."
        )
        return
    if (problem := agreement.key_problem()) and not loaded.lacks("CHATAPP_SECRET_KEY"):
        missing = "" if loaded.has_key else "There is no secret.key in the data folder. "
        yield fail(missing + problem)
    yield from note_models(found)
    found.is_readable = True


def _sqlite() -> Finding:
    path = connection.settings_dict["NAME"]
    if not os.access(path, os.R_OK | os.W_OK):
        return fail(f"{path} cannot be written.", "Run chatapp as its owner, or give it to this user.")
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT sqlite_version(), count(*) FROM sqlite_master")
            return ok(f"SQLite {cursor.fetchone()[0]}, {path.stat().st_size / 2**20:,.0f} MiB.")
    except DatabaseFailure as error:
        return fail(
            f"{path} cannot be used: {first_line(error)}.",
            "Check the disk and the folder's rights. If the file is damaged, restore a backup.",
        )


def _postgresql() -> Finding:
    import psycopg

    try:  # Not from the pool, which would not say why it has no connection.
        with psycopg.connect(**connection.get_connection_params(), autocommit=True) as direct:
            facts = direct.execute(
                "SELECT current_setting('server_version'), current_setting('transaction_read_only'), "
                "current_setting('max_connections'), sum(numbackends) FROM pg_stat_database"
            ).fetchall()
    except psycopg.Error as error:
        remedy = next(remedy for sign, remedy in _REMEDIES.items() if sign in str(error))
        return fail(f"PostgreSQL cannot be used: {first_line(error)}.", remedy)
    [(version, read_only, most, used)] = facts
    if read_only == "on":
        return fail("PostgreSQL is read-only.", "Point CHATAPP_DATABASE_URL at the primary server.")
    return ok(f"PostgreSQL {version.split()[0]}, with {used} of {most} connections in use.")


def note_models(found: Found) -> Iterator[Finding]:
    """Each default, each that an agent names, and one of every other provider."""
    named = Agent.objects.filter(Q(model=OuterRef("pk")) | Q(fallback_model=OuterRef("pk")))
    rows = ChatModel.objects.filter(provider__kind=Provider.Kind.OPENAI).select_related("provider")
    chosen = list(rows.filter(Q(is_default=True) | Exists(named)).order_by("-is_default", "pk"))
    providers = {model.provider_id for model in chosen}
    for model in rows.order_by("pk"):
        if model.provider_id not in providers:
            chosen.append(model)
            providers.add(model.provider_id)
    own = EmbeddingModel.objects.exclude(provider__tenant=None).values_list("provider__tenant", flat=True)
    tenants = sorted(set(own))
    found.chat_models, found.embedding_tenants = chosen[:MOST_MODELS], tenants[:MOST_MODELS]
    found.uses_builtin = chat_models.built_in_is_a_default()
    if max(len(chosen), len(tenants)) > MOST_MODELS:
        yield skip(f"Only {MOST_MODELS} of its models are asked. The console can test the others.")
