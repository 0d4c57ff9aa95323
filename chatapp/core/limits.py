"""The limits that more than one layer must agree on. `docs/limits.md` lists them all."""

import os

VARIABLES = {"CHATAPP_FILE_MB": 50, "CHATAPP_IMPORT_MB": 1024, "CHATAPP_USER_STORAGE_MB": 1024}
"""With their defaults. They are read here because the client and the parsers have no Django settings."""


def _bytes(variable: str) -> int:
    """A bad value is for the settings to refuse: an import must not fail over it."""
    value = os.environ.get(variable, "").strip()
    return (int(value) if value.isdecimal() else VARIABLES[variable]) * 2**20


MESSAGE_CHARS = 1_000_000
INSTRUCTIONS_CHARS = 100_000
TITLE_CHARS = 200
NAME_CHARS = 200
SEARCH_CHARS = 1_000
TOOL_RESULT_CHARS = 50_000
TOOL_ARGUMENT_CHARS = 1_000_000
MEMO_CHARS = 4_000_000
TOOL_CALLS_PER_ROUND = 128
TOOL_IMAGES = 4
TOOL_IMAGE_CHARS = 2_000_000  # In base64.
MEMBERS = 32
DEPTH = 10
CHILD_RUNS = 1_000
ROUNDS = 100
MAX_TOKENS = 10_000_000
CONTEXT_TOKENS = 100_000_000
TIME_LIMIT_SECONDS = 86_400
JSON_DEPTH = 64
WAITING_MESSAGES = 100
WAITING_CHARS = 4 * MESSAGE_CHARS
REASON_CHARS = 2_000
SUBSCRIPTIONS = 1_000
PATH_CHARS = 500
ATTACHMENTS = 10
FILE_BYTES = _bytes("CHATAPP_FILE_MB")
USER_BYTES = _bytes("CHATAPP_USER_STORAGE_MB")  # Of attachments, and as much again of documents.

# The longest message fits even if JSON spells each of its characters as an escaped surrogate pair.
REQUEST_BYTES = 16 * 2**20
# The largest file fits, and one somewhat past that is refused by its name.
UPLOAD_BYTES = 2 * FILE_BYTES
UPLOAD_FILES = 100
IMPORT_BYTES = _bytes("CHATAPP_IMPORT_MB")
