import pytest

from chatapp import service
from chatapp.models import Agent, ApiToken, ChatModel, Provider, Tenant, User
from chatapp.providers.builtin import Status
from tests.admin.pages import url


@pytest.mark.parametrize(
    ("choice", "status", "expected"),
    [
        ("off", Status("idle"), "The built-in model is off"),
        ("", Status("failed", reason="No network."), "could not start. No network."),
        ("", Status("ready"), "the small <strong>built-in model"),
    ],
)
def test_the_overview_says_whether_the_built_in_model_answers(
    staff, settings, monkeypatch, choice, status, expected
):
    settings.LOCAL_MODEL = choice
    monkeypatch.setattr(service, "builtin_status", lambda: status)
    page = staff.get("/admin/").text
    assert expected in page
    assert ("cannot answer" in page) == (status.state != "ready")


def test_only_a_superuser_gets_a_tile_for_tenants(staff, root):
    def tiles(client):
        return {opts.model for opts, _ in client.get("/admin/").context["counts"]}

    assert {ChatModel, ApiToken} < tiles(staff)
    assert tiles(root) - tiles(staff) == {Tenant}


@pytest.mark.parametrize("subject", [Agent, ApiToken, ChatModel, Provider, Tenant, User])
def test_a_form_that_adds_says_so(root, subject):
    assert f">New {subject._meta.verbose_name}</h2>" in root.get(url(subject, "add")).text


def test_an_empty_list_says_why(staff):
    assert "No API tokens yet" in staff.get(url(ApiToken)).text
    assert "No API tokens match" in staff.get(url(ApiToken), {"q": "x"}).text
