from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from ipaddress import ip_network

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from chatapp.accounts import attempts
from chatapp.core.errors import RateLimited
from chatapp.models.signin import Attempt
from tests.support.server import PASSWORD

THREE = attempts.Limit("three", 3, 60)


def sign_in(name, password, address):
    return Client(REMOTE_ADDR=address).post("/accounts/login/", {"login": name, "password": password})


def test_a_refusal_counts_for_nothing_and_old_tries_are_swept(db):
    for _ in range(3):
        attempts.take(THREE.of("a"))
    with pytest.raises(RateLimited) as refusal:
        attempts.take(THREE.of("b"), THREE.of("a"))
    assert (0 < refusal.value.retry_after <= 60, Attempt.objects.count()) == (True, 3)
    Attempt.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    attempts.take(THREE.of("a"))
    assert Attempt.objects.count() == 1


def test_tries_at_the_same_moment_do_not_pass_the_limit(transactional_db):
    def passes(_):
        try:
            return bool(attempts.take(THREE.of("a")))
        except RateLimited:
            return False
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as threads:
        assert sum(threads.map(passes, range(24))) == 3


def test_a_name_is_limited_from_every_address_and_in_every_spelling(owner, teammate):
    for n, name in enumerate(["owner", "Owner", " OWNER ", "ｏwner", "owner"]):
        assert sign_in(name, "wrong", f"192.0.2.{n}").status_code == 200
    refused = sign_in("owner", PASSWORD, "192.0.2.9")
    assert (refused.status_code, 0 < int(refused["Retry-After"]) <= 300) == (429, True)
    assert "Try again in 5 minutes" in refused.text
    assert sign_in("teammate", PASSWORD, "192.0.2.9").status_code == 302
    assert "owner" not in str(list(Attempt.objects.values()))


def test_signing_in_between_guesses_does_not_wipe_them(owner):
    answers = [sign_in("owner", word, "192.0.2.1").status_code for word in ["wrong", PASSWORD] * 5]
    assert answers == [200, 302] * 4 + [200, 429]


@pytest.mark.parametrize(
    ("peer", "forwarded", "expected"),
    [
        ("192.0.2.1", "198.51.100.1", "192.0.2.1"),
        ("10.0.0.1", "", "10.0.0.1"),
        ("10.0.0.1", "203.0.113.9, 198.51.100.1", "198.51.100.1"),
        ("::ffff:10.0.0.1", "198.51.100.1:4711, 10.0.0.2", "198.51.100.1"),
        ("10.0.0.1", "198.51.100.1, nonsense", "10.0.0.1"),
        ("10.0.0.1", "[2001:db8::1]:4711", "2001:db8::/64"),
        ("", "198.51.100.1", "unknown"),
    ],
)
def test_only_a_trusted_proxy_names_the_client(rf, settings, peer, forwarded, expected):
    settings.TRUSTED_PROXIES = [ip_network("10.0.0.0/8")]
    assert attempts.address(rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)) == expected
