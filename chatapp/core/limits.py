"""The limits that more than one layer must agree on. `docs/configuration.md` lists them all."""

MESSAGE_CHARS = 1_000_000
INSTRUCTIONS_CHARS = 100_000
TITLE_CHARS = 200
NAME_CHARS = 200
SEARCH_CHARS = 1_000
TOOL_RESULT_CHARS = 50_000
TOOL_ARGUMENT_CHARS = 1_000_000
TOOL_CALLS_PER_ROUND = 128
ROUNDS = 100
MAX_TOKENS = 10_000_000
CONTEXT_TOKENS = 100_000_000
TIME_LIMIT_SECONDS = 86_400
JSON_DEPTH = 64
WAITING_MESSAGES = 100
SUBSCRIPTIONS = 1_000

# The longest message fits even if JSON spells each of its characters as an escaped surrogate pair.
REQUEST_BYTES = 16 * 2**20
