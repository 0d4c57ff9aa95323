import pytest
from django.core.management import call_command
from django.db import IntegrityError, connection, transaction

from chatapp import audit
from chatapp.accounts import sign_in_record, users
from chatapp.models import Agent, AuditEntry
from chatapp.models.transactions import borrow
from tests.admin.conftest import signed_in
from tests.admin.pages import ask
from tests.support.api import Api
from tests.support.audit import tables_holding, told
from tests.support.model_server import Call
from tests.support.server import PASSWORD


def test_the_database_refuses_to_change_or_delete_an_entry(owner):
    audit.record(owner, "user.signed_in", owner)
    before = list(AuditEntry.objects.values())
    wholesale = {
        "postgresql": "TRUNCATE chatapp_auditentry",
        "sqlite": "INSERT OR REPLACE INTO chatapp_auditentry SELECT * FROM chatapp_auditentry",
    }
    for statement in [
        "UPDATE chatapp_auditentry SET actor_name = 'someone else'",
        "DELETE FROM chatapp_auditentry",
        wholesale[connection.vendor],
    ]:
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            connection.cursor().execute(statement)
    assert list(AuditEntry.objects.values()) == before


def test_an_entry_holds_no_title_and_takes_any_detail(owner, outsider):
    conversation = ask(owner, "My diagnosis")
    audit.record(outsider, "conversation.read", conversation, odd="a\0b" + "c" * 999, many=list(range(150)))
    entry = AuditEntry.objects.get()
    assert (entry.tenant_name, entry.subject_id) == ("default", str(conversation.pk))
    assert (len(entry.details["odd"]), entry.details["many"][-1]) == (audit.VALUE_CHARS, "and 50 more")
    assert "chatapp_auditentry" not in tables_holding("diagnosis")


def test_sign_ins_are_recorded_but_not_a_name_that_may_be_a_password(client, owner):
    for login, password in [(PASSWORD, "x"), ("owner", "a near miss"), ("owner", PASSWORD)]:
        client.post("/accounts/login/", {"login": login, "password": password})
    client.post("/accounts/logout/")
    assert [(*entry[:3], *sorted(entry[3:])) for entry in told("sign_in", "user")] == [
        ("A visitor", "sign_in.failed", "", "IP address: 127.0.0.1", "Reason: unknown name"),
        ("A visitor", "sign_in.failed", "owner", "IP address: 127.0.0.1", "Reason: wrong password"),
        ("owner", "user.signed_in", "owner", "IP address: 127.0.0.1"),
        ("owner", "user.signed_out", "owner"),
    ]
    assert tables_holding(PASSWORD) == tables_holding("near miss") == set()


def test_failed_sign_ins_cannot_fill_the_record_or_hide_another_users(owner, teammate):
    for user in [owner, None] * (sign_in_record.FAILURES_AN_HOUR + 2) + [teammate]:
        sign_in_record.record_failure(None, user, "wrong password")
    entries = told("sign_in")
    assert len(entries) == 2 * sign_in_record.FAILURES_AN_HOUR + 1
    assert "not recorded" in str(entries[-2])


def test_a_users_own_tokens_and_exports_are_recorded(owner):
    api, conversation = Api(owner), ask(owner, "Hello")
    made = api.call("POST", "account/tokens", {"name": "laptop", "scopes": ["read"]}).json()
    api.call("DELETE", f"account/tokens/{made['id']}")
    api.call("GET", f"conversations/{conversation.pk}/export")
    api.call("GET", f"conversations/{conversation.pk}/export?format=pdf")
    api.call("GET", "export")
    assert [entry[:3] for entry in told("")] == [
        ("owner", "api_token.added", "laptop"),
        ("owner", "api_token.revoked", "laptop"),
        ("owner", "conversation.exported", f"Conversation {conversation.pk.hex[:8]}"),
        ("owner", "conversations.exported", "owner"),
    ]
    assert {"Scopes: read", f"API token ID: {api.stored_token.pk}"} < set(told("api_token")[0])
    assert tables_holding(made["token"]) == set()


def test_commands_record_what_they_change_and_export(transactional_db, tmp_path, capsysbinary):
    (path := tmp_path / "agent.yaml").write_text("name: desk\ntools: [calculate]")
    call_command("adduser", "ada", "--role", "support", "--tenant", "acme", "--password", PASSWORD)
    call_command("addtoken", "ada", "--service")
    call_command("loadagents", path, "--tenant", "acme")
    call_command("loadagents", path, "--tenant", "acme")
    path.write_text("name: desk\ntools: [current_time]")
    call_command("loadagents", path, "--tenant", "acme")
    call_command("exportagents", "--tenant", "acme")
    call_command("exportchats", "--user", "ada")
    call_command("setbudget", "--user", "ada", "--tokens", "5", "--per", "day")
    entries = told("")
    assert [entry[1] for entry in entries] == [
        *("tenant.added", "user.added", "api_token.added", "agent.added", "agent.changed"),
        *("agents.exported", "conversations.exported", "budget.added"),
    ]
    assert {entry[0] for entry in entries} == {"Command line"}
    assert set(AuditEntry.objects.values_list("tenant_name", flat=True)) == {"acme"}
    assert "Role: support" in entries[1]
    assert "Tools: added current_time; removed calculate" in entries[4]


async def test_approvals_are_recorded_without_arguments_or_reasons(api, socket, model):
    await borrow(Agent.objects.update, needs_approval=["echo"])
    for decision in [{"approved": False, "reason": "private reason"}, {"approved": True, "always": True}]:
        model.reply(Call("echo", value_json='"private argument"'))
        receipt = await socket.send("Go.")
        asked = await socket.until("approval_requested", run_id=receipt["run_id"])
        await socket.ok("approve", tool_execution_id=asked["tool_execution_id"], **decision)
        await socket.finished(receipt)
    entries = await borrow(told, "tool")
    assert [entry[1] for entry in entries] == [
        "tool_call.denied",
        "tool_call.approved",
        "tools.always_approved",
    ]
    assert entries[0][0] == "owner"
    assert "Tool: echo" in entries[0]
    assert "private" not in str(entries)


def test_every_way_to_a_new_password_or_superuser_is_recorded(owner, monkeypatch):
    new = "a brand new phrase"
    first = {"username": "newcomer", "new_password1": new, "new_password2": new}
    signed_in(users.add("newcomer", owner.tenant)).post("/accounts/password/", first)
    signed_in(owner).post(
        "/accounts/password/", {"oldpassword": PASSWORD, "password1": new, "password2": new}
    )
    Api(owner).call("POST", "account/password", {"password": new, "new_password": PASSWORD})
    monkeypatch.setattr("getpass.getpass", lambda prompt: new)
    call_command("changepassword", "owner")
    call_command("createsuperuser", username="chief", email="chief@example.org", interactive=False)
    assert [entry[:3] for entry in told("password.", "user.added")] == [
        ("newcomer", "password.chosen", "newcomer"),
        *[("owner", "password.changed", "owner")] * 2,
        ("Command line", "password.changed", "owner"),
        ("Command line", "user.added", "chief"),
    ]
