"""Every failure gets the right code, and a message that names its cause and no secret."""

import socket
import ssl
import time
from datetime import UTC, datetime, timedelta
from email.utils import formatdate

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.providers.wire import DONE, HANG_UP, HEAD, WireServer, delta, event, framed, response

PAGE = "<!DOCTYPE html>\n<html><body>Welcome</body></html>"


def says(message, **fields):
    return {"error": {"message": message, **fields}}


def kind(result):
    return result.error.code, result.error.retryable


@pytest.mark.parametrize("status", [408, 429, 500, 502, 503, 529])
async def test_a_passing_failure_may_be_retried_but_not_by_the_adapter(wire, status):
    result = await wire.answer(response(status, says("Busy.")))
    assert kind(result) == ("unavailable", True)
    assert result.error.message.endswith(f"(HTTP {status}). It said: Busy.")
    assert len(wire.heads) == 1


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("Retry-After: 7", 7),
        ("retry-after-ms: 250", 0.25),
        ("Retry-After: Sun, 06 Nov 1994 08:49:37 GMT", 0),
        ("Retry-After: -1", 0),
        ("Retry-After: nan", None),
        ("Retry-After: soon", None),
    ],
)
async def test_retry_after_is_read(wire, header, seconds):
    assert (await wire.answer(response(429, "", header))).error.retry_after == seconds


async def test_retry_after_may_be_a_date(wire):
    header = f"Retry-After: {formatdate(time.time() + 3600, usegmt=True)}"
    assert 3000 < (await wire.answer(response(503, "", header))).error.retry_after <= 3600


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (401, "", "API key"),
        (403, PAGE, "denied access (HTTP 403). It answered with a web page."),
        (404, {"error": "model 'x' not found"}, "no such model or address (HTTP 404). It said: model 'x'"),
        (400, [says("Bad temperature.")], "Bad temperature."),
        (400, {"error": "Bad Request", "message": "Bad temperature."}, "Bad temperature."),
        (422, {"message": {"detail": [{"msg": "Not permitted", "loc": ["body", "n"]}]}}, "permitted: body.n"),
        (429, says("See your plan.", code="insufficient_quota"), "out of credit"),
        (402, says("Pay."), "out of credit"),
        (200, PAGE, "web page"),
        (200, "Server is running", "no answer"),
        (200, {"status": "ok"}, "no answer"),
        (200, says("Unexpected endpoint."), "Unexpected endpoint."),
        (204, "", "no answer"),
    ],
)
async def test_a_lasting_failure_names_its_cause(wire, status, body, cause):
    result = await wire.answer(response(status, body))
    assert kind(result) == ("model_error", False)
    assert cause in result.error.message


async def test_a_gateways_error_page_is_not_shown(wire):
    result = await wire.answer(response(502, PAGE))
    assert kind(result) == ("unavailable", True)
    assert "<" not in result.error.message


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, says("Too much.", code="context_length_exceeded")),
        (400, says("This model's maximum context length is 8192 tokens.")),
        (400, says("Your input exceeds the context window of this model.")),
        (400, says("prompt is too long: 210000 tokens > 200000 maximum")),
        (400, says("Input is too long for requested model.")),
        (400, [says("The input token count (9) exceeds the maximum number of tokens allowed (8).")]),
        (400, {"error": "This model's maximum prompt length is 131072."}),
        (400, says("Please reduce the length of the messages or completion.")),
        (400, {"message": "Prompt contains 9 tokens, too large for model with 8 maximum context length"}),
        (400, says("Range of input length should be [1, 30720]")),
        (400, says("The number of tokens to keep is greater than the context length")),
        (400, says("the request exceeds the available context size, try increasing it")),
        (400, says("No.", type="exceed_context_size_error")),
        (500, says("Context size has been exceeded.")),
        (200, says("Context size has been exceeded.", code=500)),
    ],
)
async def test_a_context_that_is_too_long_is_known_in_any_wording(wire, status, body):
    assert kind(await wire.answer(response(status, body))) == ("context_too_long", False)


async def test_a_limit_on_tokens_per_minute_is_not_about_the_context_or_credit(wire):
    body = says("You exceeded your current quota. Reduce the length of the messages or retry in 2s.")
    assert kind(await wire.answer(response(429, body))) == ("unavailable", True)


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        (event(says("Boom.", code=503)), "Boom."),
        (event({"error": "Boom."}), "Boom."),
        (event({"object": "error", "message": "Boom."}), "Boom."),
        (event({"choices": [{"finish_reason": "error", **says("Boom.")}]}), "Boom."),
        (event({"choices": [{"finish_reason": "error"}], **says("Boom.")}), "Boom."),
        (b'error: {"code": 400, "message": "Boom."}\n\n', "Boom."),
        (b"error: Boom.\n\n", "Boom."),
        (b'event: error\ndata: {"message": "Boom."}\n\n', "Boom."),
        (b"event: error\ndata: Boom.\n\n", "Boom."),
        (b'{\n"error": "Boom."\n}', "Boom."),
        (delta(finish="error") + DONE, "gave up"),
        (b'data: {"choices": [\n\n' + DONE, "not a JSON object"),
        (b"data: " + b"[" * 100_000 + b"\n\n", "not a JSON object"),
        (b'data: {"choices": [', "broke off"),
        (b"", "broke off"),
    ],
    ids=lambda value: repr(value[:40]),
)
async def test_a_stream_that_fails_keeps_its_text(wire, ending, cause):
    result = await wire.play(delta("Hi") + ending)
    assert (result.text, kind(result)) == ("Hi", ("model_error", False))
    assert cause in result.error.message


@pytest.mark.parametrize("fields", [{"code": 429}, {"type": "overloaded_error"}])
async def test_a_busy_server_that_says_so_in_the_stream_may_be_retried(wire, fields):
    result = await wire.play(delta("\n"), event(says("Later.", **fields)))
    assert (result.text, kind(result)) == ("", ("unavailable", True))


@pytest.mark.parametrize("sent", [b"", HEAD, HEAD + framed(delta(role="assistant"))])
async def test_a_connection_lost_before_any_output_may_be_retried(wire, sent):
    assert kind(await wire.answer(sent, HANG_UP)) == ("unavailable", True)


async def test_a_refused_connection_may_be_retried(wire):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = await wire.answer(base_url=f"http://127.0.0.1:{unused.getsockname()[1]}/v1?key=secret")
    assert kind(result) == ("unavailable", True)
    assert "refused the connection" in result.error.message
    assert "secret" not in result.error.message


async def test_a_name_that_does_not_resolve_says_so(wire, monkeypatch):
    def unknown(*args, **kwargs):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    result = await wire.answer(base_url="http://model.invalid/v1")
    assert kind(result) == ("unavailable", True)
    assert "model.invalid was not found" in result.error.message


async def test_a_server_that_does_not_speak_http_says_so(wire):
    result = await wire.answer(b"SSH-2.0-Server\r\n\r\n", HANG_UP)
    assert kind(result) == ("model_error", False)
    assert "did not answer in HTTP" in result.error.message


async def test_https_to_a_plain_server_is_not_retried(wire):
    result = await wire.answer(base_url=wire.url.replace("http", "https"))
    assert kind(result) == ("model_error", False)
    assert "TLS" in result.error.message


async def test_an_untrusted_certificate_is_not_retried(wire, tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    pem = serialization.Encoding.PEM
    (tmp_path / "pem").write_bytes(
        builder.sign(key, hashes.SHA256()).public_bytes(pem)
        + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "pem")
    server = WireServer()
    await server.listen(context)
    result = await server.answer(base_url=server.url.replace("http", "https"))
    await server.close()
    assert kind(result) == ("model_error", False)
    assert "certificate that is not trusted" in result.error.message


async def test_a_redirect_is_not_followed(wire):
    result = await wire.answer(response(307, "", f"Location: {wire.url}/elsewhere"))
    assert kind(result) == ("model_error", False)
    assert "redirects are not followed" in result.error.message
    assert len(wire.heads) == 1


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]"])
async def test_a_private_address_is_refused_unless_allowed(wire, host):
    result = await wire.answer(base_url=f"http://{host}:{wire.port}/v1", allow_private=False)
    assert kind(result) == ("model_error", False)
    assert "private or local" in result.error.message
    assert wire.connections == 0


@pytest.mark.parametrize(
    ("endpoint", "cause"),
    [
        ({"base_url": "localhost/v1"}, "must start with http"),
        ({"base_url": "http://user:secret@model.invalid/v1"}, "password"),
        ({"api_key": "secret\r\nX-Other: 1"}, "line break"),
    ],
)
async def test_an_unusable_endpoint_is_named_before_any_request(wire, endpoint, cause):
    result = await wire.answer(**endpoint)
    assert cause in result.error.message
    assert "secret" not in result.error.message
    assert wire.connections == 0


@pytest.mark.parametrize("status", [200, 401, 500])
@pytest.mark.parametrize(
    "echo",
    [
        "Wrong key sk-SECRET-0123456789.",
        "Wrong key sk-SECRET****6789.",
        "x" * 290 + "sk-SECRET-0123456789",
        "Wrong token SECRET-TOKEN.",
        "Cannot reach https://me:SECRET@upstream.invalid/v1?key=SECRET now.",
    ],
)
async def test_secrets_that_the_server_repeats_are_hidden(wire, status, echo):
    result = await wire.answer(
        response(status, says(echo)), api_key="sk-SECRET-0123456789", base_url=f"{wire.url}?t=SECRET-TOKEN"
    )
    assert echo[:5] in result.error.message
    assert "SEC" not in result.error.message


async def test_a_placeholder_key_does_not_spoil_the_message(wire):
    result = await wire.answer(response(400, says("Unexpected key x")), api_key="x")
    assert result.error.message.endswith("Unexpected key [hidden]")


async def test_an_endless_error_is_cut_to_one_short_line(wire):
    result = await wire.answer(HEAD.replace(b"200", b"400") + framed(b"bad\0\n" * 50_000))
    assert len(result.error.message) < 400
    assert result.error.message.isprintable()
