"""Redis and the workers."""

from collections.abc import Iterator

from django.conf import settings

from chatapp.doctor.findings import Finding, fail, first_line, ok, skip
from chatapp.workers import queue

_SECONDS = 3


def redis() -> Iterator[Finding]:
    if not settings.REDIS_URL:
        yield skip("Not set up, so this is no cluster.")
        return
    from redis import Redis, exceptions
    from redis.backoff import NoBackoff
    from redis.retry import Retry

    channel = f"chatapp:{settings.DATABASES['default']['NAME']}:doctor"
    patience = {
        "socket_timeout": _SECONDS,
        "socket_connect_timeout": _SECONDS,
        "retry": Retry(NoBackoff(), 0),
    }
    try:
        with Redis.from_url(settings.REDIS_URL, **patience) as client:
            client.publish(channel, "")  # Nobody listens. Unlike a ping, it needs the right that we use.
    except (exceptions.AuthenticationError, exceptions.NoPermissionError) as error:
        yield fail(
            f"It refuses us: {first_line(error)}.",
            "Mend the user and password in CHATAPP_REDIS_URL. They need the channels chatapp:*.",
        )
    except (TypeError, ValueError) as error:
        yield fail(
            f"Its address cannot be used: {first_line(error)}.",
            "Mend or remove that option after the ? in CHATAPP_REDIS_URL.",
        )
    except (exceptions.RedisError, OSError) as error:
        remedy = "Start Redis, or mend the host and port in CHATAPP_REDIS_URL."
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            remedy = "Name the host as its certificate does, and its authority by ?ssl_ca_certs=/path/ca.pem."
        yield fail(f"It does not answer, so answers stream more slowly: {first_line(error)}.", remedy)
    else:
        yield ok("It takes announcements.")


def workers() -> Iterator[Finding]:
    if count := queue.live_workers():
        yield ok(f"Alive: {count}.")
    else:
        yield fail(
            "None is alive, so no message is answered.", "Start `chatapp worker` with these variables."
        )
