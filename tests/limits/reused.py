"""The rows whose trial is a test elsewhere, which runs where it stands but under a cap on memory."""

import resource
import sys

import psutil
import pytest

from tests.limits import table
from tests.limits.capped import MEMORY_BYTES

TRIALS = {}
TESTS = set()


@pytest.fixture(autouse=True)
def capped_if_a_trial(request):
    """The test's process may grow by as much as the capped server may hold."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    path, *_, name = request.node.nodeid.partition("[")[0].split("::")
    if f"{path}::{name}" in TESTS and sys.platform == "linux":
        cap = psutil.Process().memory_info().data + MEMORY_BYTES
        resource.setrlimit(resource.RLIMIT_DATA, (cap, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, before)


def as_it_is(name, sources, *tests, mark="†"):
    table.register(name, sources)
    TRIALS[name] = mark, tests
    TESTS.update(f"tests/{test.replace('::', '.py::test_')}" for test in tests)


def lowered(name, sources, *tests):
    as_it_is(name, sources, *tests, mark="‡")


lowered(
    "pages and REST requests at work in a process, on PostgreSQL",
    [
        "server.connections.REQUESTS_AT_ONCE",
        "server.connections.REQUESTS_AT_ONCE_IN_A_CLUSTER",
        "server.connections.WAIT_SECONDS",
    ],
    "server/test_connections::a_request_past_djangos_share_is_refused_until_a_place_is_free",
)
as_it_is(
    "one read of a conversation's log",
    ["events.replay.PAGE", "events.replay.PAGE_BYTES"],
    "events/test_hub::large_events_come_in_bounded_pages_with_no_poll_between",
)
lowered(
    "waiting for a connection to PostgreSQL",
    [10, "core.outages.BRIEF_WAIT_SECONDS"],
    "limits/test_requests::a_wait_for_a_connection_ends_as_unavailable",
)
lowered(
    "a frame that the Python client takes",
    ["client.line.FRAME_BYTES"],
    "client/test_odd_servers::a_frame_past_the_limit_is_not_asked_for_again",
)
as_it_is(
    "one message's different terms in the index",
    ["conversations.search.index.TERM_BYTES"],
    "finding/test_indexing::a_message_with_more_words_than_an_entry_holds_is_found_by_its_first",
)
lowered(
    "a page of a shared link",
    ["rendering.shared.MESSAGES_AT_ONCE", "rendering.shared.CHARS_AT_ONCE"],
    "sharing/test_links::a_long_conversation_is_read_in_pages",
)
lowered(
    "a whole response in a vendor's own format",
    ["providers.native.transport.RESPONSE_BYTES"],
    "providers/test_native_failures::an_endless_response_is_cut",
)
as_it_is(
    "what a vendor wants back with its reply, such as signed thinking",
    ["core.limits.MEMO_CHARS"],
    "limits/test_runs::a_memo_past_its_limit_is_not_kept",
)
lowered(
    "checking an answer against its schema",
    ["engine.schemas.SECONDS"],
    "engine/test_schemas::a_check_that_would_never_end_is_given_up",
)
as_it_is(
    "history",
    ["engine.compaction.DUE_AT"],
    "engine/test_compaction::summarising_begins_at_70_percent_of_the_context",
)
as_it_is(
    "turns that stay beside a summary; the summary",
    ["engine.compaction.KEPT_TURNS", "engine.compaction._SUMMARY_TOKENS"],
    "engine/test_compaction::older_turns_become_a_summary_and_the_last_four_stay_verbatim",
)
as_it_is(
    "crashes under one run",
    ["runs.claims.MOST_CRASHES"],
    "runs/test_recovery::three_crashed_attempts_fail_the_run_and_the_next_one_starts",
)
as_it_is(
    "a council member's new answers",
    ["engine.council.review.NEW_ANSWERS"],
    "engine/test_council::a_member_may_give_two_new_answers",
)
as_it_is(
    "its corrections",
    ["engine.council.review.CORRECTIONS"],
    "engine/test_council::corrections_are_counted_over_all_rounds",
)
lowered(
    "a shield's check, in processor time",
    [
        "engine.redaction.SECONDS",
        "engine.redaction.SECONDS_PER_MILLION_CHARS",
        "engine.redaction.MOST_SECONDS",
    ],
    "shields/test_redaction::a_message_that_cannot_be_checked_in_time_is_refused_and_not_stored",
    "shields/test_redaction::a_result_that_cannot_be_checked_in_time_is_withheld",
)
as_it_is(
    "slow checks of requests at once, in a process",
    ["runs.screening.SLOW_AT_ONCE"],
    "shields/test_redaction::slow_checks_take_few_threads_and_hold_up_no_quick_one",
)
lowered(
    "restarts of the built-in model in a row",
    ["providers.builtin.supervisor.RESTART_DELAYS", "providers.builtin.supervisor.STEADY_SECONDS"],
    "providers/test_builtin::a_model_works_across_restarts_until_they_are_given_up",
)
lowered(
    "the built-in model: loading; its first short request; silence in a later one",
    [
        "providers.builtin.process.LOAD_SECONDS",
        "providers.builtin.connection.FIRST_REQUEST_SECONDS",
        "providers.builtin.connection.SILENCE_SECONDS",
    ],
    "providers/test_builtin::a_model_that_is_too_slow_is_given_up",
)
lowered(
    "`run_python`: calls at once in a process",
    ["tools.python.AT_ONCE", "core.slots.WAIT_SECONDS"],
    "tools/test_python::a_stop_ends_both_processes_and_frees_the_slot",
)
lowered(
    "`fetch_url`: reading a page's text",
    ["extraction.SECONDS"],
    "extraction/test_formats::a_slow_document_is_given_up",
)
lowered(
    "at once in a process: pages being read; greps; searches in documents",
    ["extraction.AT_ONCE", "tools.documents.matching.AT_ONCE", 3, "core.slots.WAIT_SECONDS"],
    "core/test_slots::work_beyond_the_limit_waits_its_turn",
    "core/test_slots::waiting_ends_with_a_refusal_and_costs_no_slot",
)
lowered(
    "`grep`: time",
    ["tools.documents.matching.SECONDS"],
    "tools/test_documents::grep_stops_at_its_limits_and_says_so",
)
as_it_is(
    "`read`: text in a call",
    ["tools.documents.reading.CHARS"],
    "tools/test_documents::reading_on_as_told_gives_all_of_a_huge_line_once",
)
lowered(
    "MCP: connecting; listing the tools",
    ["tools.mcp.endpoint.CONNECT_SECONDS"],
    "tools/test_mcp_calls::a_command_that_never_answers_is_given_up_and_ended",
)
lowered(
    "MCP: a server's tools; tests at once in a process",
    ["tools.mcp.client.TOOLS", "tools.mcp.client.LIST_CHARS", "tools.mcp.servers.LISTINGS_AT_ONCE"],
    "admin/test_mcp_servers::too_many_tools_or_tests_are_refused",
)
lowered(
    "MCP: open at once in a process",
    ["tools.mcp.pool.CHILD_PROCESSES", "tools.mcp.pool.HTTP_CONNECTIONS"],
    "tools/test_mcp_calls::a_process_serves_one_user_and_makes_room_when_idle",
)
lowered(
    "a file's text",
    ["extraction.files.TEXT_CHARS", "extraction.files.PIECES"],
    "extraction/test_files::a_files_size_is_limited_in_each_way",
)
lowered(
    "reading a document; an attachment's start, or a picture",
    ["extraction.reader.SECONDS", "extraction.reader.ATTACHMENT_SECONDS"],
    "extraction/test_reader::a_slow_file_is_given_up_and_the_next_is_read",
)
as_it_is(
    "the memory of a process that parses, on Linux",
    ["core.isolation.MEMORY_BYTES"],
    "core/test_isolation::memory_is_limited",
)
as_it_is(
    "crashes under one document; one import",
    ["knowledge.ingest.reading.MOST_CRASHES", "porting.importing.work.CRASHES"],
    "knowledge/test_ingest::the_third_crash_fails_a_file_and_an_orderly_stop_is_none",
    "porting/test_jobs::the_third_crash_fails_it_and_a_hand_over_counts_as_none",
)
lowered(
    "uploads being checked at once, in a process",
    ["knowledge.attachments.uploads.READ_AT_ONCE", "knowledge.attachments.uploads.WAIT_SECONDS"],
    "limits/test_documents::an_upload_that_finds_no_reader_is_refused",
)
lowered(
    "a run's wait for its large attachments to be read",
    ["runs.attached.WAIT_SECONDS"],
    "attachments/test_sending::a_run_waits_only_so_long_and_the_next_has_the_text",
)
lowered(
    "files in one `chatapp ingest`",
    ["knowledge.ingest.sources.MOST_FILES"],
    "knowledge/test_sync::no_path_at_all_and_too_many_files_are_refused_at_once",
)
lowered(
    "a search's wait for the embedding model",
    ["knowledge.search.WAIT_SECONDS"],
    "knowledge/search/test_vectors::a_search_gives_up_on_a_silent_model_and_the_next_does_not_wait",
)
lowered(
    "vectors held in memory, in a process",
    ["settings.VECTOR_CACHE_BYTES"],
    "knowledge/search/test_nearest::the_cache_keeps_to_its_size_and_the_rest_is_read_each_time",
)
as_it_is(
    "what is embedded of a passage; a vector; an endpoint's answer",
    [
        "knowledge.batches.TEXT_CHARS",
        "providers.embeddings.embedder.DIMENSIONS",
        "providers.embeddings.remote.BYTES_PER_TEXT",
    ],
    "limits/test_documents::what_an_embedding_model_gets_and_gives",
)
as_it_is(
    "cases at once, of each evaluation",
    ["evaluation.asking.CASES_AT_ONCE"],
    "evaluation/test_running::few_cases_run_at_once_and_stopping_ends_them",
)
lowered(
    "a pattern's check of an answer",
    ["evaluation.checking.PATTERN_SECONDS"],
    "evaluation/test_running::checks_by_rule",
)
as_it_is(
    "evaluations at once, of all tenants",
    ["evaluation.background.AT_ONCE"],
    "limits/test_files_of_agents::only_so_many_evaluations_are_due",
)
as_it_is(
    "a guest who writes nothing",
    ["accounts.guests.IDLE_DAYS"],
    "access/test_guests::idle_guests_are_erased_unless_under_a_hold",
)
lowered(
    "the link for the first user",
    ["accounts.users.WELCOME_VALID_FOR"],
    "web/test_accounts::a_forged_or_old_link_makes_nobody",
)
as_it_is(
    "failed sign-ins that are recorded, for a user and for all unknown names",
    ["accounts.sign_in_record.FAILURES_AN_HOUR"],
    "audit/test_record::failed_sign_ins_cannot_fill_the_record_or_hide_another_users",
)
as_it_is(
    "an identity provider's answer",
    ["accounts.oidc.transport.MOST_BYTES"],
    "signin/test_oidc::a_faulty_answer_signs_nobody_in",
)
as_it_is(
    "a `sub`; the values of a claim that are read",
    ["accounts.oidc.protocol.SUBJECT_CHARS", "accounts.oidc.claims.MOST_VALUES"],
    "limits/test_sign_on::claims",
)
as_it_is(
    "accounts that a provider makes",
    ["accounts.oidc.identities.NEW_ACCOUNTS"],
    "limits/test_sign_on::new_accounts",
)
lowered(
    "the silence of an identity provider; of the mail server",
    ["accounts.oidc.transport.SECONDS", "accounts.mail.SECONDS"],
    "limits/test_sign_on::silence",
)
as_it_is(
    "resets being mailed at once, in a process; accounts mailed for one address",
    [20, "accounts.resets.ACCOUNTS_AT_ONCE"],
    "limits/test_sign_on::resets",
)
lowered(
    "rows that a list counts",
    ["admin.paging.MOST_COUNTED"],
    "admin/test_long_lists::a_long_list_stops_counting_but_each_page_is_reached",
)
lowered(
    "hits of a search in conversations",
    ["conversations.search.staff.HITS"],
    "admin/test_conversations::a_search_keeps_to_the_tenant_and_says_when_it_left_older_hits_out",
)
as_it_is(
    "a value in an audit entry",
    ["audit.VALUE_CHARS", "audit.MOST_LISTED"],
    "audit/test_record::an_entry_holds_no_title_and_takes_any_detail",
)
lowered(
    "exported conversations that get an audit entry each",
    ["audit.exports.NAMED_ONE_BY_ONE"],
    "audit/test_exports::the_commands_narrow_and_record_their_exports",
)
as_it_is(
    "highlighted code in a message",
    ["rendering.limits.HIGHLIGHT_CHARS"],
    "rendering/test_limits::one_text_gets_only_so_much_highlighting",
)
as_it_is(
    "highlighting a message",
    ["rendering.limits.HIGHLIGHT_SECONDS"],
    "rendering/test_limits::a_lexer_that_takes_too_long_is_stopped",
)
as_it_is(
    "formulas in a message",
    ["rendering.limits.FORMULAS_CHARS"],
    "rendering/test_formulas::past_a_text_s_share_formulas_stay_as_typed",
)
as_it_is(
    "parsing a message",
    ["rendering.limits.STEPS"],
    "rendering/test_limits::a_paragraph_too_costly_is_plain_and_the_next_is_not",
)
lowered(
    "one row in a backup",
    ["backups.loading.ROW_BYTES"],
    "backups/test_verifying::a_row_past_the_limit_is_refused",
)
as_it_is(
    "backups before an upgrade that are kept",
    ["backups.upgrades.KEPT"],
    "backups/test_upgrading::three_states_are_kept_however_often_a_migration_fails",
)
lowered(
    "the silence of S3",
    ["knowledge.s3.SILENCE_SECONDS"],
    "backups/test_s3::one_that_is_silent_is_not_waited_for_by_every_request",
)
lowered(
    "a document's or an import's wait for S3",
    ["knowledge.files.PATIENCE_SECONDS"],
    "backups/test_s3::while_it_is_down_requests_are_told_so_and_work_waits",
)
as_it_is("a request's `X-Request-Id`", [128], "telemetry/test_logs::an_id_that_is_not_sane_is_replaced")
as_it_is(
    "names of models, and of tools, in a process's metrics",
    ["telemetry.instruments.MOST_NAMES"],
    "telemetry/test_metrics::names_past_the_limit_share_one_label",
)
lowered(
    "the wait of `/readyz` for the database",
    ["api.bounded.SECONDS"],
    "telemetry/test_readiness::probes_are_answered_while_the_database_hangs_and_share_one_query",
)
lowered(
    "a check of `chatapp doctor`",
    ["doctor.command.SECONDS"],
    "doctor/test_doctor::a_model_that_hangs_does_not_hang_it",
)
