"""Running an agent as the server does, but with nothing stored."""

from chatapp.engine import RunContext, UserMessage
from chatapp.engine import events as ev

QUESTION = UserMessage("Well?")


class Host:
    def __init__(self):
        self.events = []

    def emit(self, job, event):
        self.events.append(event)

    def stream(self, job, model, request, purpose):
        return model.stream(request)

    async def checkpoint(self):
        pass

    async def interjections(self):
        return ()


async def run(agent, earlier=(QUESTION,), done=(), no_tools=False):
    """`done` is what an earlier attempt left."""
    host = Host()
    job = agent.job(host, earlier, RunContext())
    job.no_tools = no_tools
    job.progress.messages.update({message.id: message for message in done})
    await agent.run(job)
    return host.events


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def results(events):
    return [(event.message.status, event.message.content) for event in of(ev.ToolCompleted, events)]


async def collect(agent, question="Well?", **options):
    """Through the library's interface, which wraps the events of members."""
    return [event async for event in agent.chat(question, **options)]


def by(name, events):
    return [event.event for event in of(ev.FromMember, events) if event.member_name == name]


def answer(events):
    return of(ev.MessageCompleted, events)[-1].message
