"""The headers that say who is calling. Cookies never do, so no other site can call in a visitor's name."""

from collections.abc import Mapping
from typing import Any

from chatapp.accounts.tokens import Credentials


def from_headers(headers: Mapping[str, str]) -> Credentials:
    scheme, _, token = headers.get("authorization", "").strip().partition(" ")
    user_id = headers.get("x-user-id")
    return Credentials(
        token=token.strip() if scheme.lower() == "bearer" else "",
        user_id=None if user_id is None else user_id.strip(" \t"),
        tenant_id=headers.get("x-tenant-id", "").strip(),
    )


def headers_of(scope: Mapping[str, Any]) -> dict[str, str]:
    return {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in scope["headers"]}
