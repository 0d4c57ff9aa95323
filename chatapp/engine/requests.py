"""Getting one response from a model: fitted to its context, and tried again while nobody has seen any."""

import asyncio
from contextlib import aclosing
from dataclasses import replace

from chatapp.engine import compaction, history, phases, tokens
from chatapp.engine.events import FellBack, MessageCompleted, Requesting, Retrying, Spent
from chatapp.engine.job import Job
from chatapp.engine.model import Model, ModelError, Request
from chatapp.engine.response import Response
from chatapp.engine.voice import Voice

RETRY_DELAYS = (1.0, 2.0, 4.0)
LONGEST_RETRY_AFTER = 60
_ANSWER_TOKENS = 4096


async def respond(job: Job, voice: Voice, bare: Request) -> Response:
    """`bare` is the request without its history. The caller completes the response's message."""
    retry = 0
    while True:
        model = voice.model_for(job)
        request = await _filled(job, voice, bare)
        response = Response(phases.while_streaming(after_tools=bool(job.calls)))
        try:
            await _read(job, model, request, response)
            return response
        except ModelError as error:
            if response.visible:
                job.emit(MessageCompleted(response.message("failed")))
                job.check_time()
                raise
            job.check_time()
            if error.code == "context_too_long":
                if not await _shrink(job, voice, bare, request):
                    raise
            elif (delay := _retry_delay(error, retry, job.seconds_left)) is not None:
                retry += 1
                job.emit(Retrying(error, delay, retry, len(RETRY_DELAYS)))
                await asyncio.sleep(delay)
            elif error.calls_for_fallback and voice.fallback and not job.fell_back:
                job.fell_back, job.room, retry = True, None, 0
                job.emit(FellBack(voice.fallback.name))
            elif error.code == "model_error" and bare.schema is not None:
                bare = replace(bare, schema=None)  # Not every server takes one. The answer is checked anyway.
            else:
                raise


async def compact_if_due(job: Job, voice: Voice, bare: Request) -> None:
    if job.parent or not compaction.possible(job):
        return
    context = voice.model_for(job).context_tokens
    size = tokens.in_history(history.repair([*job.earlier, *job.own]))
    passages = tokens.in_text(job.passages)
    fixed = tokens.in_request(bare) + passages
    room = _room(context, bare) - passages
    summary = tokens.in_text(job.summary.text)
    early = job.wishes.summarises_early and fixed + summary + size >= context * compaction.DUE_AT
    if early or summary + size > room:
        await compaction.compact(job, voice, room - compaction.summary_tokens(context))


async def _filled(job: Job, voice: Voice, bare: Request) -> Request:
    await compact_if_due(job, voice, bare)
    room = _room(voice.model_for(job).context_tokens, bare) - tokens.in_text(job.summary.text)
    briefed = history.with_brief(history.repair([*job.earlier, *job.own]), job.brief, job.passages)
    fitted = history.fit(
        history.asking_for_the_rest(briefed), room if job.room is None else min(room, job.room)
    )
    return replace(bare, history=history.with_summary(fitted, job.summary.text), timeout=job.check_time())


def _room(context: int, bare: Request) -> int:
    answer = min(bare.parameters.max_tokens or min(_ANSWER_TOKENS, context // 4), context // 2)
    return context - answer - tokens.in_request(bare)


async def _read(job: Job, model: Model, request: Request, response: Response) -> None:
    job.emit(Requesting(size := tokens.in_request(request)))
    emit = job.host.emit
    try:
        async with aclosing(job.host.stream(job, model, request, "answer")) as stream:
            async for output in stream:
                if delta := response.take(output):
                    emit(job, delta)
                if response.full:
                    break
    except ModelError:
        if response.visible:
            job.emit(Spent(response.usage(size)))
        raise
    job.emit(Spent(response.usage(size)))


async def _shrink(job: Job, voice: Voice, bare: Request, refused: Request) -> bool:
    """The real context is smaller than stated. Compact once; after that, only cut tool results."""
    size = tokens.in_history(refused.history)
    if job.room is None:
        job.room = size * 3 // 4
        if job.parent is None and await compaction.compact(job, voice, job.room):
            return True
    elif sum(map(history.begins_turn, refused.history)) == 1:
        job.room = min(job.room, size) // 2
    else:
        return False
    return tokens.in_history((await _filled(job, voice, bare)).history) < size


def _retry_delay(error: ModelError, retry: int, seconds_left: float) -> float | None:
    if not error.retryable or retry >= len(RETRY_DELAYS):
        return None
    delay = RETRY_DELAYS[retry] if error.retry_after is None else error.retry_after
    return delay if delay <= min(LONGEST_RETRY_AFTER, seconds_left) else None
