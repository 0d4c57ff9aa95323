"""The rule that agents and collections share: whom `restricted`, `groups` and `public` let in."""

from django.db.models import Model, Q

from chatapp.models.accounts import User


def open_to(user: User, kind: type[Model]) -> Q:
    """It says nothing of tenants."""
    if user.is_guest:
        return Q(public=True, restricted=False)
    if user.has_role(User.Role.ADMINISTRATOR):
        return Q(pk__isnull=False)  # An empty Q would vanish from an "or".
    return Q(restricted=False) | Q(pk__in=kind._base_manager.filter(groups__members=user).values("pk"))
