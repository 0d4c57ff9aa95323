"""Which model answers, and how to reach it."""

from django.conf import settings
from django.db.models import Q, QuerySet

from chatapp.core import limits
from chatapp.core.errors import Forbidden, Invalid, NotFound
from chatapp.core.text import shorten
from chatapp.models import ChatModel, Provider, Tenant
from chatapp.models.prepared import first, prepared
from chatapp.providers.native import NativeModel
from chatapp.providers.openai import Endpoint, OpenAIModel

BUILT_IN = "built-in"


def register() -> ChatModel:
    """Give a row to the model that needs no staff: the environment's, or else the built-in one."""
    if settings.MODEL_BASE_URL:
        kind, label, name = Provider.Kind.ENVIRONMENT, "Environment", settings.MODEL_NAME
    else:
        kind, label, name = Provider.Kind.BUILT_IN, "Built in", BUILT_IN
    provider, _ = Provider.objects.get_or_create(kind=kind, defaults={"name": label})
    return ChatModel.objects.get_or_create(provider=provider, name=name)[0]


def default(tenant_id: int) -> ChatModel:
    """The tenant's own default, else the environment's model, else the shared default, else the built-in."""
    return min(_possible_defaults(tenant_id), key=_precedence, default=None) or register()


@prepared
def _possible_defaults(tenant_id: int) -> QuerySet[ChatModel]:
    if settings.MODEL_BASE_URL:
        fallback = Q(provider__kind=Provider.Kind.ENVIRONMENT, name=settings.MODEL_NAME)
        candidates = fallback | Q(is_default=True, provider__tenant=tenant_id)
    else:
        candidates = Q(provider__kind=Provider.Kind.BUILT_IN) | Q(is_default=True)
    return ChatModel.objects.offered_to(tenant_id).filter(candidates).select_related("provider")


def built_in_is_a_default() -> bool:
    """Whether the built-in model is worth starting before anyone has asked for it."""
    endpoints = ChatModel.objects.filter(is_default=True, provider__kind=Provider.Kind.OPENAI)
    if settings.MODEL_BASE_URL or endpoints.filter(provider__tenant=None).exists():
        return False
    return Tenant.objects.exclude(providers__chat_models__in=endpoints).exists()


def find(tenant_id: int, name: str) -> ChatModel:
    if model := min(_named(tenant_id, name), key=_precedence, default=None):
        return model
    raise unknown(name)


@prepared
def _named(tenant_id: int, name: str) -> QuerySet[ChatModel]:
    return ChatModel.objects.offered_to(tenant_id).filter(name=name).select_related("provider")


def unknown(name: str) -> NotFound:
    return NotFound(f"There is no model named {shorten(name, 80)!r}.")


def selectable(tenant_id: int) -> list[ChatModel]:
    """By name, and for each name the one that `find` gives."""
    offered = ChatModel.objects.offered_to(tenant_id).select_related("provider")
    by_name = {model.name: model for model in sorted(offered, key=_precedence, reverse=True)}
    return [model for _, model in sorted(by_name.items()) if model.selectable]


def check_choice(model: ChatModel | None) -> None:
    if model and not model.selectable:
        raise Forbidden(f"Staff do not allow choosing the model {model.name!r}. Choose another.")


def find_or_add(tenant_id: int, name: str) -> tuple[ChatModel, bool]:
    """A name that is new is taken for another model at the default model's endpoint."""
    try:
        return find(tenant_id, name), False
    except NotFound as error:
        provider = default(tenant_id).provider
        if provider.kind == Provider.Kind.BUILT_IN:
            raise NotFound(
                f"{error} Add it in the console, or set CHATAPP_MODEL_BASE_URL to its endpoint."
            ) from None
    if len(name) > limits.NAME_CHARS:
        raise Invalid(f"A model's name holds up to {limits.NAME_CHARS} characters.")
    return ChatModel.objects.create(provider=provider, name=name), True


def adapter(model: ChatModel) -> OpenAIModel | NativeModel | None:
    """The client of a model at an endpoint. The built-in model has none until it has started."""
    provider = model.provider
    match provider.kind:
        case Provider.Kind.BUILT_IN:
            return None
        case Provider.Kind.ENVIRONMENT:
            endpoint = Endpoint(
                settings.MODEL_BASE_URL,
                settings.MODEL_API_KEY,
                allow_private=True,
                silence_seconds=settings.MODEL_SILENCE_SECONDS,
            )
            return OpenAIModel(endpoint, model.name, context_tokens(model), sees=sees(model))
    return at_endpoint(model)


def at_endpoint(model: ChatModel) -> OpenAIModel | NativeModel:
    """The client of a model at a provider that staff added."""
    endpoint = endpoint_of(model.provider)
    client = OpenAIModel if endpoint.api == "completions" else NativeModel
    return client(endpoint, model.name, model.context_tokens, sees(model), model.thinking)


def endpoint_of(provider: Provider) -> Endpoint:
    return Endpoint(
        provider.base_url,
        provider.api_key,
        allow_private=provider.allow_private,
        silence_seconds=provider.silence_seconds,
        vendor=provider.vendor,
    )


def context_tokens(model: ChatModel) -> int:
    from_environment = model.provider.kind == Provider.Kind.ENVIRONMENT and settings.MODEL_CONTEXT_TOKENS
    return from_environment or model.context_tokens


def sees(model: ChatModel) -> bool:
    return model.supports_images or (model.provider.kind == Provider.Kind.ENVIRONMENT and settings.MODEL_SEES)


def resolve(tenant_id: int, model_id: int | None) -> ChatModel:
    """The chosen model if it is still on offer, or the default."""
    if model_id is None:
        return default(tenant_id)
    return first(_offered(tenant_id, model_id)) or default(tenant_id)


@prepared
def _offered(tenant_id: int, model_id: int) -> QuerySet[ChatModel]:
    return ChatModel.objects.offered_to(tenant_id).filter(pk=model_id).select_related("provider")


def _precedence(model: ChatModel) -> tuple[bool, bool, int]:
    return model.provider.tenant_id is None, not model.is_default, -model.pk
