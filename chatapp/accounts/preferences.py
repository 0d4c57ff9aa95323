"""A user's theme and time zone."""

from functools import cache
from zoneinfo import available_timezones

from django.utils.translation import gettext as _

from chatapp.core.errors import Invalid
from chatapp.events import lists
from chatapp.models import User
from chatapp.models.transactions import writing


@cache
def time_zones() -> tuple[str, ...]:
    """Without the likes of EST, which ignores summer time. Old names stay, as browsers report them."""
    return ("UTC", *sorted(name for name in available_timezones() if "/" in name))


def update(user: User, *, theme: str | None = None, time_zone: str | None = None) -> None:
    """None leaves a preference as it is."""
    changes = {}
    if theme is not None:
        if theme not in User.Theme.values:
            raise Invalid(_("theme: must be system, light or dark."))
        changes["theme"] = theme
    if time_zone is not None:
        if time_zone not in time_zones():
            raise Invalid(_("time_zone: must be UTC or an IANA name, such as Europe/Paris."))
        changes["time_zone"] = time_zone
    with writing():
        User.objects.filter(pk=user.pk).update(**changes)
        if time_zone not in (None, user.time_zone):
            lists.note(user.pk)  # Its days have moved.
    for field, value in changes.items():
        setattr(user, field, value)
