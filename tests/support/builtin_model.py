"""The real SmolLM2, kept in the user's cache folder between runs."""

from chatapp.providers.builtin.child.files import obtain
from chatapp.providers.builtin.sources import FALLBACK, default_cache, sources_for
from chatapp.providers.builtin.status import CannotRun
from tests.support.needs import missing


def smollm2():
    """A value for CHATAPP_LOCAL_MODEL. The first call on a machine downloads 724 MB and converts it."""
    [source] = sources_for(FALLBACK, default_cache())
    try:
        obtain(source, lambda progress: None)
    except CannotRun as error:
        missing(f"{source.name} is not available. {error}")
    return source.path
