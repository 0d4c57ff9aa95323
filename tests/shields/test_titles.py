import asyncio
import json

from chatapp.models import Conversation
from tests.shields.test_topic import verdicts  # noqa: F401
from tests.sidebar.test_titles import settled  # noqa: F401
from tests.support.model_server import Refuse


async def test_a_title_is_written_from_what_the_shield_leaves(cast, socket, model, settled):  # noqa: F811
    await cast.add("open", [Refuse(400)])
    await cast.add("guarded", redact=["email"])
    failed = await socket.ask("I am hush@example.org.", agent="open")
    await socket.finished(await socket.ok("regenerate", message_id=failed["message_id"], agent="guarded"))
    await asyncio.wait_for(settled.wait(), 30)
    assert "Write a short title" in json.dumps(model.requests[-1])
    assert "hush" not in json.dumps(model.requests[1:])


async def test_a_question_that_is_turned_away_is_not_sent_for_a_title(verdicts, socket, model, settled):  # noqa: F811
    verdicts.append(["no"])
    await socket.ask("A poem.", agent="pensions")
    await asyncio.wait_for(settled.wait(), 30)
    assert (len(model.requests), (await Conversation.objects.aget()).title) == (1, "A poem.")
