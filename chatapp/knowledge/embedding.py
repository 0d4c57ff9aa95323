"""Which embedding model a tenant has, and why it has none."""

import asyncio
import hashlib
import logging
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

from django.conf import settings
from django.utils import timezone
from django.utils.crypto import salted_hmac

from chatapp.core.errors import ChatError
from chatapp.core.http import close_sessions
from chatapp.core.text import clean, shorten
from chatapp.models import EmbeddingFault, EmbeddingModel
from chatapp.models.transactions import writing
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

RETRY_SECONDS = 30
MOST_RETRY_SECONDS = 900
TRIAL_SECONDS = 15

logger = logging.getLogger(__name__)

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
        return _of_row(row)
    return of_environment()


def of_environment() -> Choice:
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


def _of_row(row: EmbeddingModel) -> Choice:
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


def try_out(row: EmbeddingModel) -> int:
    """The size of its vectors, by one real request, or `Lacking`. Blocks: not for a transaction."""
    choice = _of_row(row)

    async def once() -> list[Embedding]:
        try:
            return await asyncio.wait_for(choice.embedder.embed(["A test."]), TRIAL_SECONDS)
        finally:
            await close_sessions()

    try:
        [vector] = asyncio.run(once())
    except TimeoutError:
        raise Lacking(f"{row} did not answer within {TRIAL_SECONDS} seconds.") from None
    except CannotEmbed as error:
        raise Lacking(f"{row} failed. {error}") from None
    with writing():
        clear_fault(choice)
    return len(vector)


def fault_of(choice: Choice) -> EmbeddingFault | None:
    """One that is long overdue for a retry is no longer known to be true."""
    overdue = timezone.now() - timedelta(seconds=MOST_RETRY_SECONDS)
    return EmbeddingFault.objects.filter(key=choice.key, retry_at__gt=overdue).first()


def record_fault(choice: Choice, error: CannotEmbed) -> None:
    """Each in a row doubles the pause."""
    reason, before = clean(unavailable(choice.name, error)), fault_of(choice)
    if before is None:
        logger.warning("The embedding model %s is not available: %s", choice.name, error)
    pause = min(2 * before.pause_seconds, MOST_RETRY_SECONDS) if before else RETRY_SECONDS
    fault = {"reason": reason, "pause_seconds": pause, "retry_at": timezone.now() + timedelta(seconds=pause)}
    with writing():
        EmbeddingFault.objects.update_or_create(key=choice.key, defaults=fault)


def clear_fault(choice: Choice) -> None:
    EmbeddingFault.objects.filter(key=choice.key).delete()


def _share(percent: int | None) -> float | None:
    return percent / 100 if percent else None
