"""The sign-in page's way in for guests."""

from django import template

from chatapp.accounts import guests
from chatapp.models import Tenant

register = template.Library()


@register.inclusion_tag("account/guest_entry.html")
def guest_entry() -> dict[str, Tenant | None]:
    return {"host": guests.usual_host()}
