"""What the agents, models and users in the sums are called."""

from collections.abc import Collection

from chatapp.models import DailyFigure, User

_AT_ONCE = 10_000
_NOBODY_IN_PARTICULAR = {DailyFigure.ERASED: "Erased users", DailyFigure.GUESTS: "Guests"}


def of(viewer: User, dimension: str, names: Collection[str]) -> dict[str, str]:
    """Staff learn nothing of superusers, or of another tenant's users."""
    if dimension != DailyFigure.By.USER:
        return {name: name or f"No {dimension}" for name in names}
    labels = {name: _NOBODY_IN_PARTICULAR.get(name, "An unknown user") for name in names}
    ids = [name for name in names if name.isascii() and name.isdecimal() and len(name) < 19]
    users = User.objects.only("username", "external_id", "is_superuser", "tenant").order_by()
    for start in range(0, len(ids), _AT_ONCE):
        for user in users.filter(pk__in=ids[start : start + _AT_ONCE]):
            if viewer.is_superuser or user.tenant_id == viewer.tenant_id:
                is_hidden = user.is_superuser and not viewer.is_superuser
                labels[str(user.pk)] = "A superuser" if is_hidden else str(user)
    return labels
