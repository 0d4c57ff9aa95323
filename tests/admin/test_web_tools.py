"""Search services and allowed hosts."""

from contextlib import closing

import pytest

from chatapp.models import AllowedHost, SearchService
from tests.admin.pages import act, errors, listed, url
from tests.support.site import Site

KEY = "BSA-hush"
SEARXNG = {"kind": "searxng", "base_url": "https://search.example"}
BRAVE = {"kind": "brave", "api_key": KEY}
PRIVATE = {"kind": "searxng", "base_url": "http://localhost:8888"}
ADD = (SearchService, "add")


@pytest.fixture
def site():
    with closing(Site()) as server:
        yield server


def test_a_key_is_stored_encrypted_kept_and_never_shown(staff):
    assert errors(staff.post(url(*ADD), BRAVE | {"tenant": ""})) == {}
    service = SearchService.objects.get()
    assert (service.tenant, service.api_key) == (staff.user.tenant, KEY)
    assert KEY not in service.encrypted_api_key
    refused = staff.post(url(service, "change"), BRAVE | {"base_url": "https://elsewhere.example"})
    assert "Type the key again" in errors(refused)["api_key"]
    for page in [
        refused,
        *map(staff.get, [url(SearchService), url(service, "change"), url(service, "history")]),
    ]:
        assert KEY not in page.text
        assert service.encrypted_api_key not in page.text

    assert errors(staff.post(url(service, "change"), {"kind": "brave"})) == {}
    assert SearchService.objects.get().api_key == KEY
    assert errors(staff.post(url(service, "change"), SEARXNG)) == {}
    assert SearchService.objects.get().encrypted_api_key == ""


@pytest.mark.parametrize(
    ("form", "field", "cause"),
    [
        ({"kind": "searxng"}, "base_url", "needs an address"),
        ({"kind": "other"}, "kind", "valid choice"),
        (SEARXNG | {"base_url": "search.example"}, "base_url", "must start with"),
        (SEARXNG | {"base_url": "https://" + "a" * 500}, "base_url", "at most 500"),
        (SEARXNG | {"api_key": KEY}, "api_key", "takes no key"),
        (PRIVATE | {"allow_private": "on"}, "base_url", "Only a superuser"),
        ({"kind": "brave"}, "api_key", "needs an API key"),
        (BRAVE | {"api_key": "a\nb"}, "api_key", "only ASCII"),
    ],
)
def test_a_bad_service_is_refused(staff, form, field, cause):
    assert cause in errors(staff.post(url(*ADD), form))[field]
    assert not SearchService.objects.exists()


def test_a_tenant_has_one_service_and_so_have_all(staff, root):
    for client, cause in [(staff, "This tenant has"), (root, "There is a shared")]:
        assert errors(client.post(url(*ADD), SEARXNG)) == {}
        assert cause in errors(client.post(url(*ADD), SEARXNG))["__all__"]
    assert [service.tenant for service in listed(staff, SearchService)] == [staff.user.tenant]


def test_the_list_says_which_service_is_in_use(root, stranger):
    assert "cannot search the web" in stranger.get(url(SearchService)).text
    root.post(url(*ADD), SEARXNG)
    page = stranger.get(url(SearchService)).text
    assert "the shared <strong>SearXNG" in page
    assert "search.example" not in page


def test_a_private_service_is_a_superusers_to_add_change_and_delete(root, staff):
    form = PRIVATE | {"tenant": staff.user.tenant_id}
    assert "turn on" in errors(root.post(url(*ADD), form))["base_url"]
    assert errors(root.post(url(*ADD), form | {"allow_private": "on"})) == {}
    service = SearchService.objects.get()
    assert "only a superuser can change it" in staff.get(url(service, "change")).text
    assert staff.post(url(service, "change"), SEARXNG).status_code == 403
    staff.post(url(service, "delete"), {"post": "yes"})
    act(staff, "delete_selected", service, post="yes")
    assert SearchService.objects.get().base_url == PRIVATE["base_url"]


@pytest.mark.parametrize(
    ("reply", "status", "verdict"),
    [
        ({"results": [{"url": "https://a.example", "title": "<b>A</b>"}]}, 200, "&lt;b&gt;A&lt;/b&gt;"),
        ({"results": []}, 200, "found nothing"),
        ("", 403, "refuses JSON"),
    ],
)
def test_the_test_button_searches_once(staff, site, reply, status, verdict):
    site.serve("/search", reply, status=status)
    service = SearchService.objects.create(tenant=staff.user.tenant, base_url=site.url, allow_private=True)
    assert verdict in staff.get(act(staff, "test", service, _return="1").url).text
    assert len(site.requests) == 1


def test_only_one_service_and_ones_own_can_be_tested(root, stranger, site):
    services = [
        SearchService.objects.create(tenant=tenant, base_url=site.url, allow_private=True)
        for tenant in (root.user.tenant, None)
    ]
    assert "Select one" in root.get(act(root, "test", *services).url).text
    for service in services:
        act(stranger, "test", service)
    assert site.requests == []


def test_a_superuser_allows_a_host_once_in_its_plain_spelling(root):
    add = url(AllowedHost, "add")
    assert errors(root.post(add, {"host": " https://Wiki.Internal:8443/ "})) == {}
    row = AllowedHost.objects.get(host="wiki.internal:8443", tenant=None)
    assert errors(root.post(url(row, "change"), {"host": row.host})) == {}
    assert "already" in errors(root.post(add, {"host": "WIKI.internal:8443"}))["host"]
    assert "wildcards" in errors(root.post(add, {"host": "*.internal"}))["host"]
    assert errors(root.post(add, {"host": row.host, "tenant": root.user.tenant_id})) == {}


def test_staff_cannot_reach_even_their_own_tenants_allowed_hosts(staff):
    row = AllowedHost.objects.create(tenant=staff.user.tenant, host="wiki.internal")
    responses = [
        *map(staff.get, [url(AllowedHost), url(row, "change"), url(row, "history")]),
        staff.post(url(AllowedHost, "add"), {"host": "other.internal"}),
        staff.post(url(row, "change"), {"host": "other.internal"}),
        staff.post(url(row, "delete"), {"post": "yes"}),
    ]
    assert {response.status_code for response in responses} == {403}
    assert "Allowed hosts" not in staff.get("/admin/").text
    assert AllowedHost.objects.get().host == "wiki.internal"
