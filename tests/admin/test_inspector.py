"""A run's timeline, and what its model was sent."""

import re
from datetime import timedelta
from decimal import Decimal

from django.db.models import Sum
from django.db.models.functions import Length
from django.urls import reverse
from django.utils import timezone

from chatapp.conversations import sent
from chatapp.models import Agent, Budget, ChatModel, Conversation, Feedback, Tenant
from chatapp.models.inspection import SentPart, SentRequest
from chatapp.models.transactions import borrow
from chatapp.runs import actions
from tests.admin.pages import url
from tests.runs.cast import Cast, ask, restart
from tests.support.attachments import png, uploaded
from tests.support.model_server import Call, Gate, Refuse


def inspector(receipt):
    return reverse("admin:chatapp_conversation_run", args=[receipt["conversation_id"], receipt["run_id"]])


def kept():
    return [sent.read(row.conversation_id, row.key) for row in SentRequest.objects.order_by("sent_at")]


def as_on_the_wire(request):
    texts = [request.instructions]
    for item in request.history:
        texts += [item["content"], *(call["result"] for call in item.get("calls", ()))]
    return texts


async def test_the_timeline_has_calls_tools_and_members_with_tokens_and_cost(socket, api, model, staff):
    cast = Cast(api.user.tenant, model)
    await cast.add("ada", [Call("calculate", expression="6*7")], ["42."])
    await cast.add("lead", [Refuse(503)], [ask("ada", "<b>Sum")], ["It is 42."], members=["ada"])
    await socket.ask("Warm up.")
    await borrow(ChatModel.objects.update, input_price=1000, output_price=2000)
    await borrow(Agent.objects.update, version=7)
    turn = await socket.ask("6*7?", agent="lead")
    await restart()  # The ledger is written by then.

    page = await borrow(staff.get, inspector(turn))

    timeline = page.context["timeline"]
    assert [(step.depth, step.kind, step.name, step.failed) for step in timeline.steps] == [
        (0, "model", "scripted", True),
        (0, "model", "scripted", False),
        (0, "member", "ada", False),
        (1, "model", "scripted", False),
        (1, "tool", "calculate", False),
        (1, "model", "scripted", False),
        (0, "model", "scripted", False),
    ]
    member = timeline.steps[2]
    assert (member.spent.input_tokens, member.spent.cost) == (20, Decimal("0.04"))
    assert (timeline.total.output_tokens, timeline.total.cost) == (20, Decimal("0.08"))
    assert (page.text.count("version 7"), page.text.count("What was sent</a>")) == (2, 5)
    assert "&lt;b&gt;Sum" in page.text
    members = await borrow(staff.get, inspector(turn | {"run_id": member.run.pk}))
    assert members.url == f"{inspector(turn)}#run-{member.run.pk}"


async def test_a_call_under_way_is_shown_with_the_cap_that_a_budget_left_it(socket, api, model, staff):
    await borrow(Budget.objects.create, tenant=api.user.tenant, user=api.user, tokens=1500)
    model.reply("Half", Gate())
    turn = await socket.send("<i>Hello")
    await socket.until_text("Half")
    page = (await borrow(staff.get, inspector(turn))).text
    assert "Under way" in page
    shown = await borrow(staff.get, re.search(r'href="([^"]+/requests/[^"]+)"', page)[1])
    assert "&lt;i&gt;Hello" in shown.text
    assert shown.context["sent"].settings["max_tokens"] == model.requests[0]["max_tokens"] < 1500


async def test_what_is_kept_is_what_was_sent_and_grows_as_the_conversation_does(socket, api, model):
    turn, text = None, "word " * 200
    for number in range(10):
        if number % 3 == 0:
            model.reply("Let me see.", Call("calculate", expression=f"{number}*7"))
        turn = await socket.ask(f"{number} {text}", turn)
    await socket.finished(await socket.ok("edit", message_id=turn["message_id"], content="Other"))

    requests = await borrow(kept)
    assert [as_on_the_wire(each) for each in requests] == [
        [message["content"] for message in body["messages"]] for body in model.requests
    ]
    assert requests[-1].tools == [tool["function"] for tool in model.requests[-1]["tools"]]
    asked = SentPart.objects.filter(body__contains=text)
    assert (await borrow(asked.aggregate, chars=Sum(Length("body"))))["chars"] < 11 * len(text)

    await borrow(actions.delete_conversation, turn["conversation_id"])
    assert not await borrow(lambda: SentPart.objects.exists() or SentRequest.objects.exists())


async def test_neither_a_secret_nor_an_images_bytes_are_kept(socket, api, model, uploads, settings):
    settings.MODEL_API_KEY, settings.MODEL_SEES = "sk-hush", True
    await borrow(Agent.objects.update, params={"top_k": 3, "gateway": [{"api_key": "hush"}]})
    await socket.ask("Look", attachments=[await uploaded(api, "shot.png", png())])
    assert "iVBOR" in str(model.requests[0])
    [request] = await borrow(kept)
    assert request.settings["params"] == {"top_k": 3, "gateway": [{"api_key": "[hidden]"}]}
    assert request.history[0]["images"][0]["name"] == "shot.png"
    stored = await borrow(lambda: str([*SentPart.objects.values(), *SentRequest.objects.values()]))
    assert ("hush" in stored, "iVBOR" in stored) == (False, False)


async def test_requests_expire_with_their_conversations_last_but_not_under_a_hold(socket, api, staff):
    idle, lively = await socket.ask("Idle"), await socket.ask("Lively")
    await borrow(SentRequest.objects.update, sent_at=timezone.now() - sent.KEEP - timedelta(hours=1))
    await socket.ask("Again", lively)
    await restart()
    for hold, left in (True, 3), (False, 2):
        await borrow(Tenant.objects.update, legal_hold=hold)
        await borrow(sent.expire)
        assert len(await borrow(kept)) == left
    assert "no longer there" in (await borrow(staff.get, inspector(idle))).text


async def test_a_thumbs_down_leads_to_its_answer_on_any_branch_and_on_to_its_run(socket, api, model, staff):
    model.reply("Wrong.")
    turn = await socket.ask("Capital?")
    bad = (await api.snapshot(turn))["messages"][-1]["id"]
    await api.acall("PUT", f"messages/{bad}/feedback", {"rating": "down", "comment": "<b>No"})
    model.reply("Right.")
    await socket.finished(await socket.ok("regenerate", message_id=bad))
    before = await borrow(Conversation.objects.values().get)

    ratings = (await borrow(staff.get, url(Feedback))).text
    page = (await borrow(staff.get, re.search(r'href="([^"]+\?message=[^"]+)"', ratings)[1])).text

    assert re.search(rf'id="m-{bad}".*Wrong\..*&lt;b&gt;No.*1/2.*{inspector(turn)}', page, re.DOTALL)
    assert "another version" in page
    assert "Right." not in page
    assert inspector(turn) in ratings
    assert await borrow(Conversation.objects.values().get) == before
