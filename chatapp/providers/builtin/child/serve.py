"""Runs llama.cpp's server for one client, on loopback."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import Any

from chatapp.providers.builtin.child.cores import usable_cores
from chatapp.providers.builtin.profiles import profile_for
from chatapp.providers.builtin.protocol import Job, Listening

PROMPT_CACHE_MIB = 256
# A stop takes effect between batches: in about a second at this size, in seven at the default.
BATCH_TOKENS = 128
LOG_WARNINGS = 2


@contextmanager
def serving(job: Job) -> Iterator[Listening]:
    # Imported late: it may crash the process, which must by then be able to die with the server.
    import xllamacpp

    params = xllamacpp.CommonParams()
    _set_model(params, job)
    _close_to_others(params, job.api_key)
    try:
        server = xllamacpp.Server(params)  # It serves for as long as this reference lives.
    except RuntimeError:
        # The cause is in llama.cpp's own last lines, which a traceback would crowd out.
        raise SystemExit("Failed to load model.") from None
    properties = _properties(server.listening_address, job.api_key)
    yield Listening(
        server.listening_address,
        properties["default_generation_settings"]["n_ctx"],
        properties["chat_template_caps"]["supports_tools"],
    )


def _set_model(params: Any, job: Job) -> None:
    profile = profile_for(job.source.name)
    params.model.path = job.source.path
    if profile.template:
        params.chat_template = profile.template.read_text("utf-8")
    params.enable_reasoning = 0
    params.default_template_kwargs = {"enable_thinking": "false"}
    params.n_ctx = profile.context_tokens
    params.n_parallel = 1
    params.n_batch = params.n_ubatch = BATCH_TOKENS
    params.cache_ram_mib = PROMPT_CACHE_MIB
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = usable_cores()
    params.verbosity = LOG_WARNINGS


def _close_to_others(params: Any, api_key: str) -> None:
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [api_key]
    params.cors_origins = ""
    params.cors_credentials = False
    params.ui = False
    params.endpoint_slots = False


def _properties(address: str, api_key: str) -> Any:
    with closing(HTTPConnection(address.removeprefix("http://"))) as connection:
        connection.request("GET", "/props", headers={"Authorization": f"Bearer {api_key}"})
        return json.load(connection.getresponse())
