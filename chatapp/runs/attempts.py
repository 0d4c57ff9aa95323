"""One attempt at a run: the engine works, and the journal stores what it yields."""

from contextlib import aclosing

from chatapp.agents import assembly, chat_models
from chatapp.engine import Model
from chatapp.engine.events import Checkpoint, Finished
from chatapp.events.journal import Writer
from chatapp.events.records import RunError
from chatapp.models.transactions import borrow
from chatapp.providers.builtin import BuiltinModel
from chatapp.runs import claims
from chatapp.runs.failures import explain
from chatapp.runs.recorder import Recorder


async def make(claim: claims.Claim, writer: Writer, builtin: BuiltinModel) -> None:
    try:
        await _work(claim, writer, builtin)
    except Exception as failure:
        error = RunError.of(explain(failure))
        await writer.committed()
        await borrow(claims.fail, claim.attempt, error)


async def _work(claim: claims.Claim, writer: Writer, builtin: BuiltinModel) -> None:
    recorder = Recorder(writer, claim)
    model = chat_models.adapter(claim.model) or await _started(builtin, recorder)
    agent = assembly.assemble(claim.agent, model, more_instructions=claim.instructions)
    no_tools = claim.no_tools or not claim.model.supports_tools
    async with aclosing(agent.run(claim.earlier, done=claim.done, no_tools=no_tools)) as events:
        async for event in events:
            recorder.record(event)
            if isinstance(event, Checkpoint | Finished):
                await writer.committed()


async def _started(builtin: BuiltinModel, recorder: Recorder) -> Model:
    builtin.start()
    if builtin.status.state not in ("ready", "failed"):
        recorder.notice("model_starting", "Waiting for the model to start.")
    model = await builtin.ready()
    recorder.withdraw_notice()
    return model
