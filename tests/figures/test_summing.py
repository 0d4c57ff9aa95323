import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from random import Random

import pytest
from django.apps import apps
from django.db import connection, transaction

from chatapp.conversations import feedback
from chatapp.figures import now, periods, report, standings, storing, summing
from chatapp.figures.periods import Period
from chatapp.models import Conversation, DailyFigure, Feedback, Run, User
from chatapp.models.figures import FigureChange
from chatapp.models.transactions import borrow
from chatapp.porting import forks
from chatapp.runs import actions, leaving, reassigning
from tests.admin.pages import ask
from tests.figures.facts import ago, answer, by, call, summed
from tests.runs import cast
from tests.support.model_server import Refuse


@pytest.fixture
def postgresql(settings, transactional_db):
    if not settings.ON_POSTGRESQL:
        pytest.skip("SQLite has one writer at a time")


def alone(work):
    try:
        return work()
    finally:
        connection.close()


@contextmanager
def uncommitted(work):
    """It is done by another connection, which commits as the block ends."""
    done, commit = threading.Event(), threading.Event()

    def hold():
        with transaction.atomic():
            work()
            done.set()
            commit.wait(60)

    with ThreadPoolExecutor() as threads:
        holding = threads.submit(alone, hold)
        try:
            assert done.wait(60)
            yield
        finally:
            commit.set()
        holding.result()


async def test_real_answers_are_counted_and_a_member_only_for_what_it_spends(api, socket, model):
    agents = cast.Cast(api.user.tenant, model)
    await agents.add("member", ["Here."])
    await agents.add("leader", [cast.ask("member")], ["Done."], [Refuse(400)], members=["member"])
    first = await socket.ask("Go.", agent="leader")
    assert (await socket.ask("Again.", first))["status"] == "failed"
    sums = await borrow(summed, api.user.tenant_id)
    assert (sums.conversations, sums.answers, sums.failed_answers) == (1, 2, 1)
    assert (sums.calls, sums.failed_calls, sums.waits.total(), sums.output_tokens) == (4, 1, 3, 15)
    found = await borrow(by, "agent")
    assert {name: (each.answers, each.output_tokens) for name, each in found.items()} == {
        "leader": (2, 10),
        "member": (0, 5),
    }


def test_any_period_agrees_with_the_ledger(owner, teammate, outsider, monkeypatch):
    monkeypatch.setattr(summing, "BATCH", 40)
    random = Random(0)
    calls = [
        call(
            random.choice([owner, teammate, outsider]), random.randrange(200), cost_nanos=n, first_token_ms=n
        )
        for n in range(150)
    ]
    for first, last in (199, 0), (130, 3), (64, 64), (17, 0):
        period = Period(ago(first).date(), ago(last).date())
        for tenant_id in owner.tenant_id, None:
            within = [each for each in calls if each.started_at.date() in period.days()]
            within = [each for each in within if tenant_id in (None, each.tenant_id)]
            assert summed(tenant_id, period).cost_nanos == sum(each.cost_nanos for each in within)
            assert summed(tenant_id, period).waits.total() == len(within)
            report.add_waits(users := by("user", tenant_id, period), tenant_id, period, "user")
            assert users.keys() == {str(each.user_id) for each in within}
            for name, sums in users.items():
                own = [each.cost_nanos for each in within if str(each.user_id) == name]
                assert (sums.cost_nanos, sums.waits.total()) == (sum(own), len(own))


def test_only_an_answers_first_token_is_timed_and_a_stop_is_no_failure(owner):
    call(owner, first_token_ms=400, error_code="cancelled")
    call(owner, first_token_ms=9000, purpose="title")
    assert summed().first_token_ms(95) == pytest.approx(400, rel=0.05)
    assert (summed().calls, summed().failed_calls) == (2, 0)


def test_evaluations_forks_and_withdrawn_messages_stay_out(owner):
    original = answer(owner)
    Conversation.objects.update(head=original)
    before = summed()
    call(owner, is_eval=True)
    feedback.give(owner, answer(owner, is_eval=True).pk, "up")
    answer(owner, status="cancelled", attempt=0)
    forks.fork(owner, original.conversation_id)
    feedback.give(owner, answer(owner, attempt=0).pk, "down")
    assert summed() == before


def test_a_rating_counts_as_it_now_stands(owner):
    def ratings():
        return summed().good_ratings, summed().bad_ratings

    said = answer(owner)
    feedback.give(owner, said.pk, "up")
    Feedback.objects.update(updated_at=ago(3))
    assert ratings() == (1, 0)
    feedback.give(owner, said.pk, "down")
    feedback.give(owner, said.pk, "down", comment="Wrong.")
    assert ratings() == (0, 1)
    assert not summed(period=Period(ago(3).date(), ago(1).date()))
    feedback.remove(owner, said.pk)
    assert ratings() == (0, 0)


def test_a_rating_is_withdrawn_whole_after_its_conversation_changes_hands(owner, teammate):
    feedback.give(owner, (said := answer(owner)).pk, "down")
    reassigning.reassign(said.conversation_id, teammate)
    feedback.remove(teammate, said.pk)
    assert {name: sums.bad_ratings for name, sums in by("user").items()} == {str(owner.pk): 0}


def test_a_conversation_counts_though_it_is_deleted_at_once(owner):
    feedback.give(owner, (said := answer(owner)).pk, "up")
    actions.delete_conversation(said.conversation_id)
    assert (summed().conversations, summed().good_ratings) == (1, 1)


def test_erased_users_stay_in_the_totals_under_no_name(owner, teammate):
    call(owner, 5, first_token_ms=100)
    call(teammate, 9)
    summed()
    call(owner)
    leaving.delete_users([owner.pk, teammate.pk])
    assert {name: sums.input_tokens for name, sums in by("user").items()} == {"erased": 30}
    assert set(DailyFigure.objects.filter(dimension="user").values_list("name", flat=True)) == {"erased"}
    assert report.by_day(None, Period.latest(9), "user", "erased")[ago(5).date()].waits.total() == 1
    assert summed().input_tokens == 30


def test_the_leaders_follow_the_days_as_they_pass(owner, teammate, outsider, monkeypatch):
    def leader(days, tenant_id=None):
        assert summing.catch_up(60)
        return standings.leaders(tenant_id, Period.latest(days), 1)

    def does_all(user, days_ago, times):
        for _ in range(times):
            call(user, days_ago, cost_nanos=1, first_token_ms=1)

    does_all(owner, 6, 3), does_all(teammate, 0, 2), does_all(outsider, 29, 4)
    assert [leader(7), leader(30)] == [{str(owner.pk)}, {str(outsider.pk)}]
    assert leader(30, owner.tenant_id) == {str(owner.pk)}
    assert leader(8) is None
    monkeypatch.setattr(periods, "today", lambda: ago(-1).date())
    assert standings.leaders(None, Period.latest(7), 1) is None
    assert [leader(7), leader(30)] == [{str(teammate.pk)}, {str(owner.pk)}]
    leaving.delete_users([owner.pk])
    assert [leader(7), leader(30)] == [{str(teammate.pk)}, {"erased"}]


def test_guests_are_counted_together(owner, teammate):
    User.objects.update(is_guest=True)
    call(owner), call(teammate)
    assert {name: sums.calls for name, sums in by("user").items()} == {"guests": 2}


def test_a_batch_that_is_cut_short_is_added_up_once_by_the_next(owner, monkeypatch):
    def add_and_die(amounts, add=storing.add):
        add(amounts)
        raise SystemExit

    call(owner)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr(storing, "add", add_and_die)
        summing.catch_up()
    assert summed().calls == 1


def test_several_at_once_count_each_change_once(transactional_db, owner, monkeypatch):
    monkeypatch.setattr(summing, "BATCH", 3)
    monkeypatch.setattr(summing, "LOCK_WAIT_MS", 60_000)
    with transaction.atomic():
        for number in range(60):
            call(owner, first_token_ms=number)
    with ThreadPoolExecutor() as threads:
        assert all(threads.map(alone, [lambda: summing.catch_up(60)] * 4))
    assert (summed().calls, summed().waits.total()) == (60, 60)


def test_a_call_that_commits_after_a_later_one_is_not_missed(postgresql, owner):
    with uncommitted(lambda: call(owner)):
        call(owner)
        assert summed().calls == 1
    assert summed().calls == 2


def test_a_stalled_process_holds_nobody_up(postgresql, owner, monkeypatch):
    monkeypatch.setattr(summing, "LOCK_WAIT_MS", 1)
    call(owner)
    with uncommitted(summing.catch_up):
        call(owner)
        assert not summing.catch_up()
    assert summed().calls == 2


def test_an_upgrade_arrives_at_the_same_sums(owner, teammate):
    feedback.give(owner, (said := answer(owner)).pk, "down")
    answer(owner, said.conversation, status="failed")
    answer(teammate, is_eval=True), answer(teammate, attempt=0), ask(teammate, "Not begun")
    call(teammate, 3, first_token_ms=80)
    before = summed(), by("user"), by("model")
    DailyFigure.objects.all().delete()
    import_module("chatapp.migrations.0004_figures").note_the_past(apps, connection.schema_editor())
    assert (summed(), by("user"), by("model")) == before


def test_idle_it_only_looks(db, django_assert_num_queries):
    assert not FigureChange.objects.exists()
    with django_assert_num_queries(2):
        assert summing.catch_up()


def test_runs_now_are_a_tenants_own_less_members_and_evaluations(owner, outsider):
    for status in "running", "running", "waiting", "queued":
        (conversation := ask(owner, "Hello")).runs.update(status=status)
    root = conversation.runs.get()
    Run.objects.create(
        conversation=conversation, seq=9, question=root.question, user=owner, parent=root, status="running"
    )
    ask(owner, "Test", is_eval=True), ask(outsider, "Hello"), answer(owner)
    assert now.runs(owner.tenant_id) == now.Now(running=2, waiting=1, queued=1)
    assert now.runs(None).queued == 2
