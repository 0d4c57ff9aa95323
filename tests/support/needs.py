"""What to do when a test needs a program or a model that this machine lacks."""

import os

import pytest


def missing(reason):
    """Skip the test, except in CI, where nothing may be left untested."""
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)
