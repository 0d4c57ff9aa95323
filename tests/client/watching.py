"""What the tests ask of a run's events."""

from chatapp.client import events


def until(run, kind):
    """Leaves the loop at the first event of that kind, and returns all up to it."""
    seen = []
    for event in run:
        seen.append(event)
        if isinstance(event, kind):
            return seen
    raise AssertionError(f"No {kind.__name__} in {types(seen)}")


def types(seen):
    return [event.type for event in seen]


def text(seen):
    return "".join(event.content for event in seen if isinstance(event, events.MessageChunk))


def logged(client, run):
    """The run's events as the log has them, for a conversation with one run."""
    own = []
    for event in client.follow(run.conversation_id, 0):
        own += [event] if event.run_id else []
        if isinstance(event, events.RunFinished) and event.run_id == run.id:
            return own
    raise AssertionError("The conversation is gone.")


def prune(site):
    """As if a day had passed since every run that has ended."""
    code = "from chatapp.events import pruning; pruning.KEEP *= 0; pruning.prune()"
    site.run("shell", "--no-imports", "-c", code)
