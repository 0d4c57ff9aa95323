import asyncio
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from chatapp.budgets import bookkeeper, books, periods, standing, tallies
from chatapp.engine import compaction
from chatapp.engine.model import ModelError
from chatapp.models import ChatModel
from chatapp.models.budgets import Tally
from chatapp.models.ledger import Reservation
from chatapp.models.transactions import borrow, writing
from chatapp.runs import actions
from tests.budgets.books import Caller, budget, ledger, spend
from tests.runs.cast import ask, vote
from tests.support.model_server import Refuse

pytestmark = pytest.mark.usefixtures("transactional_db")


@pytest.mark.parametrize("max_tokens", [5, None])
async def test_of_50_runs_at_once_a_budget_for_10_serves_9_to_11(api, socket, cast, max_tokens):
    await cast.add("a", tools=[], max_tokens=max_tokens)
    await borrow(budget, api.user, tokens=10 * 15 + (0 if max_tokens else 10))  # The model reports 15 a call.
    replies = await borrow(start_together, api, 50)
    for reply in replies:
        await socket.ok("subscribe", conversation_id=str(reply.conversation_id), after=0)
    ends = [await socket.until("run_finished") for _ in replies]
    outcomes = Counter(end["error"]["code"] if end["error"] else end["status"] for end in ends)
    assert 9 <= outcomes["completed"] <= 11
    assert outcomes["over_budget"] == 50 - outcomes["completed"]
    assert len(cast.requests("a")) == len(await ledger("pk")) == outcomes["completed"]
    assert await Reservation.objects.acount() == 0


def start_together(api, count):
    """In one transaction, so that all are admitted before any has spent a token."""
    with writing():
        return [
            actions.send(api.user, actions.Question(content="Go on, then.", agent="a")) for _ in range(count)
        ]


async def test_the_cap_is_lowered_to_what_is_left_and_then_calls_are_refused(owner):
    await borrow(budget, owner, tokens=100)
    call = await Caller(owner, 500)
    assert call.cap == 90
    await call.end(90)
    with pytest.raises(ModelError, match="Your daily budget is used up") as refusal:
        await Caller(owner, 500).task
    assert (refusal.value.code, 0 < refusal.value.retry_after <= 86_400) == ("over_budget", True)


async def test_money_is_reserved_at_the_models_prices(owner):
    await borrow(budget, owner, cost=Decimal("0.01"))
    row = ChatModel(name="m", input_price=Decimal(100), output_price=Decimal(300))
    call = await Caller(owner, 500, row=row)
    assert call.cap == 30
    await call.end(20)
    assert await ledger("cost_nanos") == [(7_000_000,)]
    [now] = await borrow(standing.of_user, owner)
    assert (now.cost_left, now.percent) == (Decimal("0.003"), 70)


async def test_a_call_waits_for_reservations_and_no_smaller_one_overtakes_it(owner):
    await borrow(budget, owner, tokens=300)
    first, large, small = await Caller(owner, 190), await Caller(owner, 190), await Caller(owner, 20)
    assert (first.waited, large.sent, small.sent) == (False, None, None)
    await first.end(10)
    assert [(await call.served()).cap for call in (large, small)] == [190, 20]
    await asyncio.gather(large.end(1), small.end(1))


async def test_one_users_backlog_holds_up_nobody_else(owner, teammate):
    await borrow(budget, owner, "tenant", tokens=300)
    await borrow(budget, owner, "each_user", tokens=150)
    first, *backlog = [await Caller(owner, 100) for _ in range(4)]
    other = await Caller(teammate, 100)
    assert not other.waited
    for call in backlog:
        call.task.cancel()
    await asyncio.wait([call.task for call in backlog])
    await asyncio.gather(first.end(1), other.end(1))
    assert (len(await ledger("pk")), await Reservation.objects.acount()) == (2, 0)


async def test_waiting_ends_with_the_calls_time(owner):
    await borrow(budget, owner, tokens=100)
    first = await Caller(owner)
    with pytest.raises(ModelError, match="held the rest of the budget"):
        await Caller(owner, timeout=0.01).task
    await first.end(1)


async def test_a_dead_processs_reservation_is_released_and_its_call_entered(owner):
    await borrow(budget, owner, tokens=100)
    theirs = {"tenant_id": owner.tenant_id, "user_id": owner.pk, "expires_at": timezone.now()}
    await Reservation.objects.acreate(**theirs, input_tokens=10, output_tokens=7, output_cap=90)
    await Reservation.objects.acreate(**theirs, input_tokens=10, output_cap=90, waiting=True)
    call = await Caller(owner, 500)
    assert call.waited
    await bookkeeper.release_lapsed()
    assert (await call.served()).cap == 73
    await call.end(1)
    assert await ledger("error_code", "output_tokens", "estimated") == [("crashed", 7, True), ("", 1, False)]


async def test_a_living_process_renews_its_reservation_with_the_figures_so_far(owner, monkeypatch):
    monkeypatch.setattr(bookkeeper, "RENEW_SECONDS", 0)
    call = await Caller(owner)
    await borrow(books.expire_all)
    await bookkeeper.flushed()
    await borrow(books.release_lapsed)
    assert (await Reservation.objects.aget()).output_tokens == 2
    await call.end(1)


async def test_a_call_is_entered_once_though_a_commits_outcome_was_unknown(owner, monkeypatch):
    call, post = await Caller(owner), books.post

    def lose_the_reply(batch):
        monkeypatch.setattr(books, "post", post)
        post(batch)
        raise OperationalError

    monkeypatch.setattr(books, "post", lose_the_reply)
    await call.end(5)
    await bookkeeper.flushed()
    assert len(await ledger("pk")) == 1
    assert {tally.tokens async for tally in Tally.objects.all()} == {15}


@pytest.mark.parametrize(
    ("left", "thinking", "cap"),
    [
        (20_000, "", 4096),
        (20_000, "high", 16_384),
        (160_010, "", 10_000),
        (10**6, "", 32_000),
        (10**7, "", None),
    ],
)
async def test_a_call_without_a_cap_gets_one_that_leaves_room_for_others(owner, left, thinking, cap):
    await borrow(budget, owner, tokens=left)
    call = await Caller(owner, row=ChatModel(name="m", thinking=thinking))
    assert call.cap == cap
    await call.end(1)


async def test_an_agents_params_cannot_lift_the_cap(owner):
    await borrow(budget, owner, tokens=100)
    call = await Caller(owner, extra={"max_completion_tokens": 9000})
    assert (call.cap, call.sent.parameters.extra) == (None, {"max_completion_tokens": 90})
    await call.end(1)


async def test_a_vendor_that_refuses_our_large_cap_gets_the_usual_one(api, socket, model):
    await borrow(budget, api.user, tokens=10**6)
    model.reply(Refuse(400, '{"error": {"message": "max_tokens is too large: 32000"}}'))
    assert [(await socket.ask("Hi."))["status"] for _ in range(2)] == ["completed"] * 2
    assert [body["max_tokens"] for body in model.requests] == [32_000, 4096, 4096]


async def test_members_take_turns_at_a_budget_that_holds_one_call_at_a_time(api, socket, cast):
    await borrow(budget, api.user, tokens=3000)
    for name in "ab":
        await cast.add(name, [f"I am {name}."], [vote("agent1")], tools=[])
    await cast.add("panel", members=["a", "b"], kind="council")
    await cast.add("lead", [ask("panel"), ask("a")], members=["panel", "a"], tools=[])
    end = await socket.ask("Go.", agent="lead")
    assert end["status"] == "completed"
    assert sum(tokens for (tokens,) in await ledger("input_tokens")) == end["usage"]["input_tokens"]
    assert "budget_reserved" in {event["code"] for event in socket.events if event["type"] == "run_notice"}


async def test_a_council_that_cannot_pay_says_so(api, socket, cast):
    await borrow(budget, api.user, tokens=20)
    await cast.add("a")
    await cast.add("panel", members=["a"], kind="council")
    assert (await socket.ask("Go.", agent="panel"))["error"]["code"] == "over_budget"


async def test_no_turn_is_left_out_because_its_summary_could_not_be_paid_for(api, socket, cast, monkeypatch):
    await cast.add("a", tools=[])
    first = await socket.ask("Hi.", agent="a")
    monkeypatch.setattr(compaction, "DUE_AT", 0)
    monkeypatch.setattr(compaction, "KEPT_TURNS", 0)
    tight = await borrow(budget, api.user, tokens=500)
    assert (await socket.ask("More.", first))["error"]["code"] == "over_budget"
    assert "history_compacted" not in {event["type"] for event in socket.events}
    await tight.adelete()
    await socket.ask("Again.", first)
    assert await ledger("purpose") == [("answer",), ("summary",), ("answer",)]


def test_a_budget_counts_its_own_period_whenever_it_was_set(owner):
    now = timezone.now()
    spend(owner, 100)
    spend(owner, 20, started_at=periods.start("day", now) - timedelta(microseconds=1))
    spend(owner, 3, started_at=periods.start("month", now) - timedelta(40))
    budget(owner, tokens=1000), budget(owner, tokens=1000, per="month")
    tallies.prune()
    assert [each.spent.tokens for each in standing.of_user(owner)] == [100, 100 if now.day == 1 else 120]
    assert not Tally.objects.filter(tokens=3).exists()


@pytest.mark.parametrize(
    ("day", "next_first"), [((2027, 1, 31), (2027, 2, 1)), ((2027, 12, 1), (2028, 1, 1))]
)
def test_a_month_ends_with_its_last_day(day, next_first):
    assert periods.end("month", datetime(*day, 23, tzinfo=UTC)) == datetime(*next_first, tzinfo=UTC)


def test_a_check_never_reads_the_ledger_and_without_budgets_is_one_query(owner, django_assert_num_queries):
    with django_assert_num_queries(1):
        assert standing.of_user(owner) == []
    budget(owner, tokens=1)
    with CaptureQueriesContext(connection) as queries:
        standing.of_user(owner)
    assert not any("modelcall" in query["sql"] for query in queries)


def test_a_users_own_budget_replaces_each_users_unless_only_that_is_locked(owner, teammate, outsider):
    usual, own = budget(owner, "each_user", tokens=10), budget(owner, tokens=99)
    budget(owner, "guests", tokens=1)

    def applying(user):
        return [each.budget for each in standing.of_user(user)]

    assert (applying(owner), applying(teammate), applying(outsider)) == ([own], [usual], [])
    usual.locked = True
    usual.save()
    assert applying(owner) == [own, usual]
