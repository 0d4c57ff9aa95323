"""The readable text of a document. The parsers run in a process of their own, never in the server's."""

from chatapp.core import isolation
from chatapp.core.errors import Invalid
from chatapp.core.slots import Slots

SECONDS = 20
AT_ONCE = 4

_slots = Slots(AT_ONCE, "The server is busy reading other documents. Try again shortly.")


async def read(data: bytes, *, content_type: str = "", url: str = "", most_chars: int) -> str:
    """The first `most_chars` of HTML, PDF or any text. Links are resolved against `url`."""
    try:
        async with _slots.take():
            return await isolation.call(
                "chatapp.extraction.formats:to_text",
                data,
                seconds=SECONDS,
                content_type=content_type,
                url=url,
                most_chars=most_chars,
            )
    except TimeoutError:
        raise Invalid(f"The document is too complex to be read in {SECONDS} seconds.") from None
    except isolation.Crashed as error:
        raise Invalid(f"The document could not be read. {error}") from None
