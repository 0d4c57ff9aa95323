"""Choosing a default model, and saying which one answers."""

from dataclasses import dataclass
from typing import Self

from django.conf import settings

from chatapp import service
from chatapp.agents import chat_models
from chatapp.models import ChatModel, Provider


@dataclass(frozen=True)
class Answering:
    model: ChatModel
    overridden: ChatModel | None
    """The shared default, while the environment's model takes its place."""

    @classmethod
    def for_tenant(cls, tenant_id: int) -> Self:
        shared = ChatModel.objects.filter(is_default=True, provider__tenant=None)
        return cls(chat_models.default(tenant_id), shared.first() if settings.MODEL_BASE_URL else None)

    @property
    def is_built_in(self) -> bool:
        return self.model.provider.kind == Provider.Kind.BUILT_IN

    @property
    def obstacle(self) -> str:
        """Why the built-in model cannot answer, if it is the one that should."""
        if not self.is_built_in:
            return ""
        if settings.LOCAL_MODEL == "off":
            return "The built-in model is off (CHATAPP_LOCAL_MODEL=off)."
        status = service.builtin_status()
        return f"The built-in model could not start. {status.reason}" if status.state == "failed" else ""


def save_model(model: ChatModel) -> None:
    """A tenant's own providers have one default among them, and so have the shared ones."""
    model.save()
    if model.is_default:
        rivals = ChatModel.objects.filter(provider__tenant=model.provider.tenant_id, is_default=True)
        rivals.exclude(pk=model.pk).update(is_default=False)
