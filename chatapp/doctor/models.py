"""The models that are set up. One at an endpoint gets a real, tiny request; none is downloaded or loaded."""

import asyncio
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings

from chatapp.agents import trials
from chatapp.core.errors import ChatError
from chatapp.core.http import close_sessions
from chatapp.doctor.database import Found
from chatapp.doctor.findings import Finding, fail, ok, skip, warn
from chatapp.knowledge import embedding
from chatapp.models import ChatModel, Provider
from chatapp.providers.builtin import sources as builtin
from chatapp.providers.builtin.status import CannotRun
from chatapp.providers.embeddings import CannotEmbed, Embedder, RemoteEmbedder, sources

_NO_TENANT = 0


def own(found: Found) -> Iterator[Finding]:
    """The environment's model, or else the built-in one."""
    if settings.MODEL_BASE_URL:
        provider = Provider(kind=Provider.Kind.ENVIRONMENT, name="CHATAPP_MODEL_BASE_URL")
        yield from ask(ChatModel(provider=provider, name=settings.MODEL_NAME))
    elif found.uses_builtin or (found.uses_builtin is None and settings.LOCAL_MODEL not in ("", "off")):
        yield _builtin()
    elif found.uses_builtin is None:
        yield skip("Not checked, since only the database knows which models are set up.")


def ask(model: ChatModel) -> Iterator[Finding]:
    try:
        trials.ask(model)
    except ChatError as error:
        remedy = "Mend the provider or the model in the console."
        if model.provider.kind == Provider.Kind.ENVIRONMENT:
            remedy = "Check its server, CHATAPP_MODEL_BASE_URL, CHATAPP_MODEL and CHATAPP_MODEL_API_KEY."
        yield fail(f"{model.name} at {model.provider} fails. {error.message}", remedy)
    else:
        yield ok(f"{model.name} at {model.provider} answers.")


def embeddings(found: Found, tenant_id: int | None) -> Iterator[Finding]:
    """A tenant's own or, with None, that of all the others."""
    remedy = "Check its server, and the CHATAPP_EMBEDDING_ variables or the console's Embedding models."
    try:
        choice = (
            embedding.choose(tenant_id or _NO_TENANT) if found.is_readable else embedding.of_environment()
        )
    except embedding.Lacking as lacking:
        yield skip(str(lacking)) if "=off" in str(lacking) else fail(str(lacking), remedy)
        return
    if not isinstance(choice.embedder, RemoteEmbedder):
        yield _local_embeddings(choice, found)
        return
    try:
        size = asyncio.run(_size_of_vectors(choice.embedder))
    except CannotEmbed as error:
        yield fail(embedding.unavailable(choice.name, error), remedy)
    else:
        yield ok(f"{choice.name} answers, with {size} dimensions.")


def _builtin() -> Finding:
    remedy = "Set CHATAPP_MODEL_BASE_URL and CHATAPP_MODEL, or add a default model in the console."
    try:
        candidates = builtin.sources_for(settings.LOCAL_MODEL, builtin.default_cache())
    except CannotRun as error:
        return fail(str(error), remedy)
    if source := next((each for each in candidates if each.is_on_disk()), None):
        with Path(source.path).open("rb") as file:
            if file.read(4) != b"GGUF":
                return fail(
                    f"{source.path} is no GGUF model.", "Replace it, or delete it if it was downloaded."
                )
        return ok(f"The built-in model, {source.name}, is on disk.")
    if candidates[0].folder:
        return ok(f"The built-in model, {candidates[0].name}, is converted at the first start.")
    return warn(
        f"The built-in model, {candidates[0].name}, is not downloaded yet.",
        "Start `chatapp serve` with access to Hugging Face, or set CHATAPP_MODEL_BASE_URL and CHATAPP_MODEL.",
    )


def _local_embeddings(choice: embedding.Choice, found: Found) -> Finding:
    if found.is_readable and (fault := embedding.fault_of(choice)):
        return warn(fault.reason, "Mend that cause, or choose another with CHATAPP_EMBEDDING_MODEL.")
    if sources.weights_in(sources.source_for(choice.name, builtin.default_cache()).folder):
        return ok(f"{choice.name} is on disk.")
    return skip(f"{choice.name} is downloaded when the first document is added.")


async def _size_of_vectors(embedder: Embedder) -> int:
    try:
        [vector] = await embedder.embed(["A test."])
    finally:
        await close_sessions()
    return len(vector)
