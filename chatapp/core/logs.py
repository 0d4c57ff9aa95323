"""The server's log, which more people read than may sign in."""

import logging
import re

_LINK = re.compile(r"(/accounts/invitation/|/accounts/password/reset/|/welcome/|/s/|/shared/)[\w.-]{30,}")


class Formatter(logging.Formatter):
    """Django and Daphne name the path of a request that fails, and the link in it may still work."""

    def format(self, record: logging.LogRecord) -> str:
        return _LINK.sub(r"\1[hidden]", super().format(record))
