"""Whatever a person can do in the page, a token can do.

Both sides are found from the code: the page's URL patterns and its socket, and the API's routes, streams and
socket. What each calls below the doors is compared, so a new action fails here until it has a route.
"""

import pytest
from django.urls import URLResolver

from chatapp.accounts import users
from chatapp.api import rest, sse
from chatapp.api.socket import ApiSocket
from chatapp.web import urls
from chatapp.web.access import signed_in
from chatapp.web.socket import PageSocket
from tests.support import reach
from tests.support.reach import name_of

NOT_FOR_TOKENS = {
    "accounts.users.welcome": "The link that signs the first user in. A token is not signed in.",
    "accounts.users.check_name": "That user chooses a name before they can have a token.",
    "accounts.oidc.providers.open_to": "It lists ways to sign in, which a token does not need.",
    "audit.record": "It notes what staff open from the console.",
    "conversations.listing.shelf_of": "It reads only fields that a listed conversation has.",
    "accounts.passwords.choose_first": "It follows the link that signs the first user in.",
    "runs.tidying.mark_seen": "A quicker form of the action `read`, for a page that is being looked at.",
    "templatetags.chat.may_scroll": "It measures a text that is about to be drawn.",
}
ANOTHER_WAY = {
    "accounts.passwords.count_attempt": "accounts.passwords.change",
    "accounts.passwords.replace": "accounts.passwords.change",
    "conversations.actions.update": "runs.approvals.change_settings",
}
"""The page's action, and the API's. One of the two must call the other."""
WITHOUT_AN_ACTION = {
    "account_logout": "A token is revoked instead.",
    "account_inactive": "It only tells a disabled user so.",
    "password": "Its forms' `save` looks like a row's, but only calls an action, which is compared.",
}
WAYS_IN = {"account_login", "guest", "invitation", "sign_up", "forgot_password", "reset_password"}
WAYS_IN |= {"oidc_start", "oidc_callback", "oidc_connect"}
"""They lead to an account or a session. Whoever has a token has the one, and needs no other."""


def patterns(listed):
    for each in listed:
        yield from patterns(each.url_patterns) if isinstance(each, URLResolver) else [each]


PAGE = {pattern.name or str(pattern.pattern): pattern.callback for pattern in patterns(urls.urlpatterns)}
PAGE = {place: view for place, view in PAGE.items() if place not in WAYS_IN}
PAGE["the socket"] = PageSocket


@pytest.fixture(scope="module")
def by_token():
    views = [route.view for section in rest.SECTIONS for route in section.declared]
    return reach.behind_doors(ApiSocket, sse.events, sse.list_events, *views)


def lacking(entry, by_token):
    """What changes something needs a route of its own. What only reads may be part of a route's answer."""
    read_on_the_way = reach.at_any_depth(by_token)
    return {
        name_of(function)
        for function in reach.behind_doors(entry) - by_token
        if not function.__module__.startswith("chatapp.rendering.")  # It draws what it is given.
        if function not in read_on_the_way
        or any(map(reach.changes_something, reach.at_any_depth([function])))
    }


def bypasses_the_actions(entry):
    return not reach.behind_doors(entry) or any(map(reach.changes_something, reach.in_doors(entry)))


def test_all_that_the_page_does_has_a_route(by_token):
    excused = NOT_FOR_TOKENS.keys() | ANOTHER_WAY.keys()
    found = {place: lacking(entry, by_token) for place, entry in PAGE.items()}
    assert {place: names - excused for place, names in found.items() if names - excused} == {}
    assert excused == set().union(*found.values()), "An exemption is no longer needed."


def test_the_other_way_is_a_route_and_does_the_same(by_token):
    functions = {name_of(each): each for each in reach.behind_doors(*PAGE.values()) | by_token}
    for names in ANOTHER_WAY.items():
        pages, apis = (functions[name] for name in names)
        assert apis in by_token
        assert pages in reach.at_any_depth([apis]) or apis in reach.at_any_depth([pages])


def test_every_address_of_the_page_goes_through_an_action():
    """Else the comparison could not see what it does."""
    assert {place for place, entry in PAGE.items() if bypasses_the_actions(entry)} == WITHOUT_AN_ACTION.keys()


def test_a_new_view_without_a_route_would_be_noticed(by_token):
    @signed_in
    def invite(request):
        users.add(request.POST["name"], request.user.tenant)

    @signed_in
    def rename(request):
        request.user.save()

    # As if they stood in `chatapp.web`, but with this module's names.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reach, "PRODUCT", ("chatapp.", __name__))
        patch.setattr(reach, "DOORS", (*reach.DOORS, __name__))
        assert lacking(invite, by_token) == {"accounts.users.add"}
        assert (bypasses_the_actions(invite), bypasses_the_actions(rename)) == (False, True)
