"""What Chainlit runs, in its own environment: the openai SDK and `stream_token`, as its docs recommend."""

from typing import Any

import chainlit  # type: ignore[import-not-found]
from openai import AsyncOpenAI

model: Any = AsyncOpenAI()


async def answer(question: object) -> None:
    history, reply = chainlit.chat_context.to_openai(), chainlit.Message(content="")
    async for chunk in await model.chat.completions.create(model="mock-model", messages=history, stream=True):
        if text := chunk.choices[0].delta.content:
            await reply.stream_token(text)
    await reply.update()


chainlit.on_message(answer)
