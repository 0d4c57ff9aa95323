"""The sign-in page's way in for guests."""

from django import template

from chatapp.accounts import guests
from chatapp.core.text import clean
from chatapp.models import Tenant

register = template.Library()


@register.inclusion_tag("account/guest_entry.html", takes_context=True)
def guest_entry(context: template.Context) -> dict[str, Tenant | None]:
    """A tenant's own sign-in page leads to no other tenant's guests."""
    if slug := context["request"].GET.get("tenant"):
        return {"host": guests.hosts().filter(slug=clean(slug)).first()}
    return {"host": guests.usual_host()}
