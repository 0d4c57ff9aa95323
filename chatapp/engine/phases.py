"""Where a stretch of text stands among a run's tool calls."""

from chatapp.engine.messages import Phase


def while_streaming(*, after_tools: bool) -> Phase:
    return "post" if after_tools else "pre"


def once_complete(streaming: Phase, *, before_tools: bool) -> Phase:
    """Text that is stopped or interrupted is never `before_tools`: it counts as the run's last."""
    if streaming == "pre":
        return "pre" if before_tools else "complete"
    return "during" if before_tools else "post"
