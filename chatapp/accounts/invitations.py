"""Links that each make one account, with the role and the groups that an administrator chose."""

import hashlib
import secrets
from enum import StrEnum

from django.utils import timezone

from chatapp import audit
from chatapp.accounts import attempts, links, mail, signups
from chatapp.core.errors import Forbidden, NotFound
from chatapp.models import Invitation, User
from chatapp.models.transactions import disconnected, writing

DAYS = 7
MOST_DAYS = 90
MAILS = attempts.Limit("invitations mailed by tenant", 200, 3600)
GONE = "This invitation has been used, has expired or was withdrawn. Ask for a new one."


class State(StrEnum):
    OPEN = "Open"
    USED = "Used"
    REVOKED = "Revoked"
    EXPIRED = "Expired"
    VOID = "Its maker may no longer invite"


def may_invite(maker: User | None, tenant_id: int) -> bool:
    """No role is above an administrator's, and no invitation makes a superuser."""
    if maker is None or not maker.has_role(User.Role.ADMINISTRATOR):
        return False
    return maker.is_superuser or maker.tenant_id == tenant_id


def state(invitation: Invitation) -> State:
    if invitation.used_by_id:
        return State.USED
    if invitation.revoked_at:
        return State.REVOKED
    if invitation.expires_at <= timezone.now():
        return State.EXPIRED
    # Else someone about to lose their rights could keep a link that gives them back.
    return State.OPEN if may_invite(invitation.made_by, invitation.tenant_id) else State.VOID


def issue(maker: User, invitation: Invitation) -> str:
    """Saves it. Returns the key for its link, which cannot be had again."""
    if not may_invite(maker, invitation.tenant_id):
        raise Forbidden("Only an administrator of this tenant may invite people to it.")
    key = secrets.token_urlsafe(32)
    invitation.made_by, invitation.digest = maker, _digest(key)
    invitation.save()
    return key


def send(invitation: Invitation, key: str) -> None:
    attempts.take(MAILS.of(invitation.tenant_id))
    tenant, link = str(invitation.tenant), links.public("invitation", key)
    with disconnected():
        mail.send(invitation.email, "invitation", tenant=tenant, link=link, expires=invitation.expires_at)
    audit.record(invitation.made_by, "invitation.mailed", invitation)


def revoke(actor: User, invitation: Invitation) -> bool:
    with writing():
        unused = Invitation.objects.filter(pk=invitation.pk, used_by=None, revoked_at=None)
        if revoked := bool(unused.update(revoked_at=timezone.now())):
            audit.record(actor, "invitation.revoked", invitation)
    return revoked


def find(key: str, *, lock: bool = False) -> Invitation:
    rows = Invitation.objects.select_for_update() if lock else Invitation.objects.all()
    invitation = rows.filter(digest=_digest(key)).first()
    if invitation is None or state(invitation) != State.OPEN:
        raise NotFound(GONE)
    return invitation


def accept(key: str, newcomer: signups.Newcomer) -> User:
    user = signups.draft(find(key).tenant, newcomer)
    with writing():
        invitation = find(key, lock=True)
        user.email = invitation.email or user.email
        if invitation.role:
            user.is_staff, user.role = True, invitation.role
        signups.store(user)
        groups = list(invitation.groups.filter(tenant=invitation.tenant_id))
        user.member_of.add(*groups)
        invitation.used_by = user
        invitation.save(update_fields=["used_by"])
        names = [group.name for group in groups]
        audit.record(user, "invitation.accepted", invitation, role=invitation.role or "user", groups=names)
    return user


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
