from django.utils import timezone

from chatapp.models import IdentityProvider, Invitation, Tenant


def rows(known):
    tenant = known[Tenant]
    return [
        Invitation.objects.create(tenant=tenant, email="hush@hush.example", expires_at=timezone.now()),
        IdentityProvider.objects.create(tenant=tenant, name="hush-sign-on", issuer="https://hush.example"),
    ]
