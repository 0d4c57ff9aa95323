from chatapp.models import AllowedOrigin
from tests.admin.pages import errors, listed, url


def add(client, origin, **more):
    return errors(client.post(url(AllowedOrigin, "add"), {"origin": origin, **more}))


def test_staff_list_origins_for_their_own_tenant_only(staff, stranger):
    assert add(staff, "HTTPS://App.Example:443/", tenant=stranger.user.tenant_id) == {}
    [row] = listed(staff, AllowedOrigin)
    assert (row.origin, row.tenant, listed(stranger, AllowedOrigin)) == (
        "https://app.example",
        staff.user.tenant,
        [],
    )
    assert add(stranger, "https://app.example") == {}


def test_a_wildcard_a_path_or_a_repeat_is_refused_by_name(staff):
    assert add(staff, "https://app.example") == {}
    assert "already" in add(staff, "https://APP.example/")["origin"]
    assert "wildcards" in add(staff, "https://*.example")["origin"]
    assert "as a whole" in add(staff, "https://app.example/chat")["origin"]
    assert AllowedOrigin.objects.count() == 1
