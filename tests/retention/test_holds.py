import json
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from chatapp.accounts import holds
from chatapp.agents import defaults
from chatapp.core.errors import Forbidden
from chatapp.models import Conversation, Message, Tenant, User
from chatapp.retention import expiry
from chatapp.runs import tidying
from tests.admin.conftest import signed_in
from tests.admin.pages import act, listed, url
from tests.support.api import Api
from tests.support.audit import told
from tests.support.server import PASSWORD
from tests.support.trees import plant

LONG_AGO = timezone.now() - timedelta(days=99)


@pytest.fixture
def held(owner):
    Tenant.objects.filter(pk=owner.tenant_id).update(legal_hold=True)
    return Conversation.objects.get(pk=plant(owner, "Question Answer")[0])


def test_no_path_erases_what_is_held(held, owner, root):
    (empty := defaults.tenant("empty")).legal_hold = True
    empty.save()
    for row in held, owner, empty:
        assert holds.HELD in root.post(url(row, "delete"), {"post": "yes"}).text
        assert holds.HELD in act(root, "delete_selected", row, post="yes").text
        with pytest.raises(Forbidden), transaction.atomic():
            row.delete()
    assert holds.HELD in signed_in(owner).post("/account/delete/", {"password": PASSWORD}).text
    assert Api(owner).call("POST", "account/delete", {"password": PASSWORD}).status_code == 403
    Tenant.objects.update(retention_days=1)
    Conversation.objects.update(updated_at=LONG_AGO, deleted_at=LONG_AGO)
    tidying.purge()
    assert not expiry.erase_some()
    assert (Message.objects.count(), Tenant.objects.count()) == (2, 2)
    assert User.objects.get(pk=owner.pk).is_active
    assert told("user.deleted", "conversation.deleted", "tenant.deleted") == []


def test_an_owners_delete_only_hides_and_staff_still_reach_it(held, owner, staff):
    api = Api(owner)
    assert api.call("DELETE", f"conversations/{held.pk}").status_code == 204
    assert api.call("GET", f"conversations/{held.pk}").status_code == 404
    assert b"Answer" not in api.call("GET", "export?format=json").getvalue()
    assert listed(staff, Conversation) == [held]
    assert "Answer" in staff.get(url(held, "change")).text
    assert json.loads(act(staff, "export_lines", held).getvalue())["id"] == str(held.pk)


def test_lifting_the_hold_says_first_what_will_go(held, owner, root):
    Conversation.objects.update(deleted_at=LONG_AGO)
    assert "owners have deleted 1 " in root.post(url(owner.tenant, "change"), {}).text
    assert holds.applies_to(owner.tenant_id)
    root.post(url(owner.tenant, "change"), {"_erase": "yes"})
    tidying.purge()
    assert not Conversation.with_deleted.exists()
    assert "Legal hold: yes → no" in told("tenant.changed")[0]


def test_a_form_from_before_the_hold_does_not_lift_it_unasked(held, owner, root):
    assert "Lift the legal hold?" in root.post(url(owner.tenant, "change"), {"name": "Renamed"}).text
    assert holds.applies_to(owner.tenant_id)
