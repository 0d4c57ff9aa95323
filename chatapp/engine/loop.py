"""The tool loop. Its next step is a function of the job's messages, so a run can go on in any process."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from chatapp.core import jsontext
from chatapp.core.errors import Invalid
from chatapp.engine import calls, requests, results, rounds, structured
from chatapp.engine.calls import Tools
from chatapp.engine.events import MessageCompleted
from chatapp.engine.job import Job
from chatapp.engine.messages import CORRECTION, COUNCIL_RESULT, ToolMessage
from chatapp.engine.model import ModelError, Request
from chatapp.engine.response import Response
from chatapp.engine.voice import Voice

SCHEMA_RETRIES = 2


async def answer(
    job: Job, voice: Voice, tools: Tools, max_rounds: int, schema: Mapping[str, Any] | None
) -> None:
    calls.give_up_unrepeatable(job, tools)
    brought = calls.of_caller(job)
    while not job.answer:
        await rounds.settle(job, tools)
        await job.listen()
        corrections = sum(call.name == CORRECTION for call in job.calls)
        counted = _calls_that_count(job)
        may_call = len({call.step_id for call in counted}) < max_rounds and not corrections
        offered = {**tools, **brought} if may_call else {}
        was_served = any(call.name in brought and call.status == "success" for call in counted)
        if must_call := bool(job.wishes.must_call and brought and may_call and not was_served):
            offered = {**brought}
        bare = replace(bare_request(job, voice, offered, schema), must_call=must_call)
        response = await requests.respond(job, voice, bare)
        if response.calls and offered:
            call_tools(job, response, offered)
        elif schema is not None:
            await _check(job, response, schema, corrections)
        elif response.visible:
            job.emit(MessageCompleted(response.message()))
        elif response.calls:
            raise ModelError("The model asked for a tool when it had to answer, and wrote nothing.")
        else:
            return


def bare_request(job: Job, voice: Voice, tools: Tools, schema: Mapping[str, Any] | None = None) -> Request:
    parts = [voice.instructions, job.guidance]
    if schema is not None:
        parts.append(f"Give your final answer as JSON alone, to fit this schema:\n{jsontext.dump(schema)}")
    return Request(
        "\n\n".join(filter(str.strip, parts)),
        (),
        [tool.spec for tool in tools.values()],
        job.wishes.applied_to(voice.parameters),
        schema=None if tools else schema,  # Text that is constrained cannot call a tool.
    )


def call_tools(job: Job, response: Response, tools: Tools) -> None:
    if response.visible:
        job.emit(MessageCompleted(response.message(before_tools=True)))
    calls.start(job, response.calls, response.step_id, tools, response.memo)


def correct(job: Job, response: Response, correction: str) -> None:
    """Tell the model what is wrong with its response. That is stored, so it is counted after a crash too."""
    if response.visible:
        job.emit(MessageCompleted(response.message(before_tools=True)))
    calls.record(job, results.failure(ToolMessage(CORRECTION, {}, step_id=response.step_id), correction))


def reject(job: Job, response: Response, cause: str) -> ModelError:
    if response.visible:
        job.emit(MessageCompleted(response.message("failed")))
    return ModelError(cause)


def _calls_that_count(job: Job) -> list[ToolMessage]:
    """A council's own rounds do not count against its winner."""
    counted: list[ToolMessage] = []
    for call in job.calls:
        counted.append(call)
        if call.id == job.wishes.after_call or call.name == COUNCIL_RESULT:
            counted.clear()
    return counted


async def _check(job: Job, response: Response, schema: Mapping[str, Any], corrections: int) -> None:
    try:
        output = await structured.read(response.text, schema)
    except Invalid as error:
        if response.truncated and response.visible and job.wishes.schema is not None:
            job.emit(MessageCompleted(response.message()))  # As OpenAI's clients expect of their own format.
            return
        fault = "It was cut off at the limit on its length." if response.truncated else error
        if corrections >= SCHEMA_RETRIES:
            cause = f"After {corrections + 1} tries the answer does not fit the output schema. {fault}"
            raise reject(job, response, cause) from None
        correct(job, response, f"That does not fit the schema. {fault} Answer again, with JSON alone.")
    else:
        job.emit(MessageCompleted(response.message(output=output)))
