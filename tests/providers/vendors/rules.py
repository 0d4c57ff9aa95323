"""What the vendors' formats have in common."""

import base64
import hashlib
import re
from uuid import uuid4

from tests.support.model_server import Call, Finish

KEY = "sk-the-vendors-key"
NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")


class Rejected(Exception):
    def __init__(self, message, status):
        super().__init__(message)
        self.status = status


def need(condition, message, status=400):
    if not condition:
        raise Rejected(message, status)


def only(found, known, wording):
    for key in found.keys() - set(known.split()):
        need(False, wording.format(key))


def sign(vendor, text):
    return base64.b64encode(hashlib.sha256(f"{vendor} {text}".encode()).digest()[:30]).decode()


def new_id(prefix):
    return f"{prefix}_{uuid4().hex}"


def finish(steps, plain, calling):
    chosen = [step.reason for step in steps if isinstance(step, Finish)]
    return chosen[0] if chosen else calling if any(isinstance(step, Call) for step in steps) else plain
