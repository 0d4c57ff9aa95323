"""Embedding models at endpoints, and the vectors of chunks."""

from array import array
from collections.abc import Sequence
from typing import Any, Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import F, Q

from chatapp.core import limits
from chatapp.models.knowledge import Chunk
from chatapp.models.providers import Provider


class EmbeddingModelQuerySet(models.QuerySet["EmbeddingModel"]):
    def offered_to(self, tenant_id: int) -> Self:
        """The tenant's own before the shared one."""
        offered = self.filter(Q(provider__tenant=tenant_id) | Q(provider__tenant=None))
        return offered.order_by(F("provider__tenant_id").asc(nulls_last=True), "pk")


class EmbeddingModel(models.Model):
    provider = models.OneToOneField(Provider, models.CASCADE, related_name="embedding_model")
    name = models.CharField(
        max_length=limits.NAME_CHARS,
        help_text="Exactly as the provider spells it. After a change, every document is sent to it anew.",
    )
    threshold = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(100)],
        help_text="The similarity, in percent, from which a passage counts as relevant. "
        "Raise it if unrelated passages do. Leave empty for the default.",
    )

    objects = EmbeddingModelQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class EmbeddingFault(models.Model):
    """Why an embedding model last failed the ingest worker, for every process to see."""

    key = models.CharField(primary_key=True, max_length=64)
    reason = models.TextField()
    pause_seconds = models.PositiveIntegerField()
    retry_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.reason


class FloatsField(models.Field[Sequence[float], Sequence[float]]):
    """32-bit floats. On PostgreSQL they travel as an array, be the column one or pgvector's `vector`."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "real[]" if connection.vendor == "postgresql" else "blob"

    def get_placeholder(self, value: object, compiler: object, connection: BaseDatabaseWrapper) -> str:
        return "%s::real[]" if connection.vendor == "postgresql" else "%s"

    def select_format(self, compiler: Any, sql: str, params: Any) -> tuple[str, Any]:
        return f"{sql}::real[]" if compiler.connection.vendor == "postgresql" else sql, params

    def get_db_prep_value(self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False) -> Any:
        if connection.vendor == "postgresql":
            return "{" + ",".join(f"{number:.9g}" for number in value) + "}"
        return array("f", value).tobytes()

    def from_db_value(self, value: bytes | list[float], *_: object) -> Sequence[float]:
        return array("f", value)


class Vector(models.Model):
    """Of length 1. A trigger deletes it with its chunk."""

    chunk = models.OneToOneField(Chunk, models.DO_NOTHING, primary_key=True, db_constraint=False)
    space = models.CharField(max_length=32, help_text="Only vectors of one space can be compared.")
    numbers = FloatsField()

    class Meta:
        indexes = [models.Index(fields=["space", "chunk"], name="vectors_of_space")]

    def __str__(self) -> str:
        return f"{self.chunk_id} in {self.space}"
