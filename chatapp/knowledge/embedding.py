"""Which embedding model a tenant has, and why it has none."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

from django.conf import settings
from django.utils import timezone
from django.utils.crypto import salted_hmac

from chatapp.core.errors import ChatError
from chatapp.core.text import clean, shorten
from chatapp.models import EmbeddingFault, EmbeddingModel
from chatapp.providers.builtin.sources import default_cache
from chatapp.providers.embeddings import (
    CannotEmbed,
    Embedder,
    Embedding,
    LocalEmbedder,
    RemoteEmbedder,
    sources,
)
from chatapp.providers.openai import Endpoint

RETRY_SECONDS = 60

_local = cache(LocalEmbedder)


@dataclass(frozen=True)
class Choice:
    name: str
    embedder: Embedder
    threshold: float | None
    account: str = ""
    """What may make it fail for some and work for others."""

    @property
    def family(self) -> str:
        """How its spaces begin."""
        return hashlib.sha256(clean(self.embedder.identity).encode()).hexdigest()[:16] + "/"

    def space_of(self, vector: Embedding) -> str:
        """The size counts too: an endpoint can put another model behind an old name."""
        return f"{self.family}{len(vector)}"

    @property
    def key(self) -> str:
        """Mending the settings changes it, so an old fault does not hold the model back."""
        return salted_hmac("embedding", clean(self.family + self.account), algorithm="sha256").hexdigest()


class Lacking(Exception):
    """There is no model to try. The message says why."""


def choose(tenant_id: int) -> Choice:
    """The tenant's own model, else the environment's endpoint, else the shared model, else the local one."""
    row = EmbeddingModel.objects.offered_to(tenant_id).select_related("provider").first()
    if row and (row.provider.tenant_id or not settings.EMBEDDING_BASE_URL):
        return of_row(row)
    name = settings.EMBEDDING_MODEL or sources.DEFAULT
    threshold = _share(settings.EMBEDDING_THRESHOLD)
    if name == "off":
        raise Lacking(
            "Only the words are searched, because embeddings are off (CHATAPP_EMBEDDING_MODEL=off)."
        )
    if settings.EMBEDDING_BASE_URL:
        endpoint = Endpoint(settings.EMBEDDING_BASE_URL, settings.EMBEDDING_API_KEY, allow_private=True)
        return Choice(name, RemoteEmbedder(endpoint, name), threshold, endpoint.api_key)
    try:
        return Choice(name, _local(sources.source_for(name, default_cache())), threshold)
    except CannotEmbed as error:
        raise Lacking(unavailable(name, error)) from None


def of_row(row: EmbeddingModel) -> Choice:
    provider = row.provider
    try:
        endpoint = Endpoint(
            provider.base_url, provider.api_key, provider.allow_private, provider.silence_seconds
        )
    except ChatError as error:
        raise Lacking(unavailable(row.name, error)) from None
    account = f"{provider.pk} {endpoint} {endpoint.api_key}"
    return Choice(row.name, RemoteEmbedder(endpoint, row.name), _share(row.threshold), account)


def lack(tenant_id: int) -> str | None:
    """Why full text serves alone, as far as is known without trying the model."""
    try:
        fault = fault_of(choose(tenant_id))
    except Lacking as lacking:
        return str(lacking)
    return fault.reason if fault else None


def unavailable(name: str, cause: object) -> str:
    model = shorten(clean(name), 100)
    return f"Only the words are searched, because the embedding model {model} is not available. {cause}"


def fault_of(choice: Choice) -> EmbeddingFault | None:
    return EmbeddingFault.objects.filter(key=choice.key).first()


def record_fault(choice: Choice, error: CannotEmbed) -> None:
    retry_at = timezone.now() + timedelta(seconds=RETRY_SECONDS)
    fault = {"reason": clean(unavailable(choice.name, error)), "retry_at": retry_at}
    EmbeddingFault.objects.update_or_create(key=choice.key, defaults=fault)


def clear_fault(choice: Choice) -> None:
    EmbeddingFault.objects.filter(key=choice.key).delete()


def _share(percent: int | None) -> float | None:
    return percent / 100 if percent else None
