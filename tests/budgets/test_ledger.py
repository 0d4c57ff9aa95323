import asyncio
from dataclasses import replace
from uuid import UUID

from chatapp.budgets import bookkeeper, metering, standing
from chatapp.budgets.payers import Payer
from chatapp.engine import Toolless, UserMessage, tokens
from chatapp.engine.model import ModelError, Request, Text, ToolSpec
from chatapp.models import ChatModel, ModelCall
from chatapp.models.transactions import borrow
from chatapp.runs import actions, titling
from tests.budgets.books import Caller, budget, ledger
from tests.runs.cast import ask
from tests.support.model_server import NAME, Drop, Gate, Refuse


async def test_a_call_is_in_the_ledger_when_its_run_ends_and_outlives_its_conversation(api, socket, model):
    await socket.ask("Hi.")
    await ChatModel.objects.aupdate(input_price="2.5", output_price=10)
    end = await socket.ask("Hi.")
    await borrow(actions.delete_conversation, UUID(end["conversation_id"]))
    call = await ModelCall.objects.alatest("pk")
    assert (call.user_id, call.token_id, str(call.run_id)) == (
        api.user.pk,
        api.stored_token.pk,
        end["run_id"],
    )
    assert (call.agent_name, call.model_name, call.error_code) == ("assistant", NAME, "")
    assert (call.input_tokens, call.output_tokens, call.cost_nanos, call.estimated) == (10, 5, 75_000, False)
    assert 0 <= call.first_token_ms <= call.duration_ms
    total = (await api.acall("GET", "account/usage")).json()["total"]
    assert (total["runs"], total["input_tokens"]) == (2, 20)
    assert "max_tokens" not in model.requests[0]


async def test_a_refused_call_is_free_and_a_broken_one_is_estimated(socket, model):
    model.reply(Refuse(500))
    model.reply("1234567", Drop())
    await socket.ask("Hi.")
    refused, broken = await ledger("error_code", "input_tokens", "output_tokens", "estimated")
    assert all([refused[0], broken[0], broken[1]])
    assert (refused[1:], broken[2:]) == ((0, 0, False), (2, True))


async def test_a_call_that_is_stopped_before_any_text_pays_for_its_input(socket, model):
    model.reply(gate := Gate())
    receipt = await socket.send("Hi.")
    await asyncio.to_thread(gate.reached.wait)
    await socket.ok("cancel", run_id=receipt["run_id"])
    await socket.ask("Next.", receipt)
    (code, read, written, first), _ = await ledger(
        "error_code", "input_tokens", "output_tokens", "first_token_ms"
    )
    assert (code, read > 0, written, first) == ("cancelled", True, 0, None)


async def test_members_and_the_title_count_in_the_budget_as_evaluations_do(api, served, cast):
    await borrow(budget, api.user, tokens=10_000)
    await cast.add("ada")
    await cast.add("lead", [ask("ada")], members=["ada"])
    async with api.socket(X_Is_Eval="true") as socket:
        end = await socket.ask("Go.", agent="lead")
    due = {"title_due": True, "title_is_provisional": True, "updated_at": "2020-01-01T00:00Z"}
    await api.user.conversations.aupdate(**due)
    await titling._give_title(UUID(end["conversation_id"]), None)
    calls = [("lead", "answer"), ("ada", "answer"), ("lead", "answer"), ("lead", "title")]
    assert await ledger("agent_name", "purpose", "is_eval") == [(*call, True) for call in calls]
    assert (await borrow(standing.of_user, api.user))[0].spent.tokens == 60


async def test_a_model_without_tools_pays_for_each_request_as_it_was_sent(transactional_db, owner):
    class TakesNoSchema:
        name, context_tokens = "m", 4096

        async def stream(self, request):
            if request.schema:
                raise ModelError("No schemas.")
            yield Text('{"action": "go"}')

    seen = {}
    call = metering.Call(payer=Payer.of(owner), row=ChatModel(name="m"), purpose="answer")
    call = replace(call, on_request=lambda call, request: seen.update({call.key: request}))
    request = Request("", [UserMessage("Hi.")], [ToolSpec("go", "", {"properties": {}})], must_call=True)
    assert [output.name async for output in metering.stream(call, Toolless(TakesNoSchema()), request)] == [
        "go"
    ]
    second, plain = seen.popitem()
    assert await ledger("key", "input_tokens") == [(call.key, 0), (second, tokens.in_request(plain))]


async def test_the_call_of_a_user_who_is_deleted_meanwhile_still_counts_for_the_tenant(
    transactional_db, owner
):
    call = await Caller(owner)
    await borrow(owner.delete)
    await call.end(5)
    await bookkeeper.flushed()
    assert await ledger("tenant", "user", "output_tokens") == [(owner.tenant_id, None, 5)]
