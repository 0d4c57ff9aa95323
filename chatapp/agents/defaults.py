"""What every installation and every tenant starts with."""

from django.core.exceptions import ValidationError

from chatapp.core.errors import Invalid
from chatapp.models import Agent, Tenant

_ASSISTANT = {
    "description": "A general assistant that can calculate and tell the time.",
    # The smallest built-in model reads slowly and is easily led astray: try any change on it.
    "instructions": (
        "You are a helpful assistant. Use a tool for arithmetic and for the current time or date. "
        "Answer everything else yourself."
    ),
    "tools": ["calculate", "current_time"],
    "examples": [
        "What is 1234 * 567?",
        "What time is it in Tokyo?",
        "What is 18% of 2450?",
        "Write a haiku about rain.",
    ],
}


def tenant(slug: str) -> Tenant:
    """Find or create a tenant, with its assistant."""
    try:
        Tenant(slug=slug).clean_fields()
    except ValidationError:
        raise Invalid(
            f"{slug!r} cannot name a tenant: use up to 50 letters, digits, hyphens and underscores."
        ) from None
    found, _ = Tenant.objects.get_or_create(slug=slug)
    assistant(found.pk)
    return found


def assistant(tenant_id: int) -> Agent:
    return Agent.objects.get_or_create(tenant_id=tenant_id, name=Agent.DEFAULT, defaults=_ASSISTANT)[0]
