"""Names, headers, results and the catalogue: all that needs no server."""

import base64
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import types

from chatapp.core import limits
from chatapp.core.errors import Invalid
from chatapp.engine.tool import ToolError
from chatapp.models import McpServer
from chatapp.tools import catalogue
from chatapp.tools.mcp import headers, names, results
from chatapp.tools.mcp.mask import Mask, confidential
from tests.support.mcp_server import PNG

TOKEN = "tok-4f9a81c2"


def stored(tenant, name, *tools, **fields):
    listed = [{"name": tool, "description": "", "parameters": {}} for tool in tools]
    fields = {"url": "https://lab.example/mcp"} | fields
    return McpServer.objects.create(tenant=tenant, name=name, tools=listed, **fields)


def read(*content, **fields):
    return results.read(types.CallToolResult(content=list(content), **fields), Mask([]))


def text(words):
    return types.TextContent(type="text", text=words)


def image(content, media_type="image/png"):
    return types.ImageContent(type="image", data=base64.b64encode(content).decode(), mime_type=media_type)


def test_an_agent_gets_the_named_tools_of_its_own_tenant(owner, outsider, django_assert_num_queries):
    stored(owner.tenant, "lab", "read", "write")
    stored(outsider.tenant, "lab", "theirs")
    wanted = ["lab__write", "lab__theirs", "calculate", "gone__read"]
    assert [tool.name for tool in catalogue.pick(owner.tenant_id, wanted)] == ["lab__write", "calculate"]
    assert [name for name in catalogue.offered(outsider.tenant_id) if "__" in name] == ["lab__theirs"]
    [write] = catalogue.pick(owner.tenant_id, ["lab__write"])
    assert (write.needs_approval, write.repeatable) == (True, False)
    with django_assert_num_queries(0):
        catalogue.pick(owner.tenant_id, ["calculate"])


def test_the_sdk_is_not_loaded_before_a_call():
    source = "import sys, django; django.setup(); import chatapp.urls, chatapp.tools.catalogue; "
    source += "sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", source]).returncode == 0


@given(st.lists(st.text(max_size=80) | st.sampled_from(["a.b", "a_b", "a b", "taken"]), unique=True))
def test_names_are_fit_for_providers_distinct_and_stable(tools):
    ours = names.assign("lab", tools, {"lab__taken"})
    assert len(set(ours.values()) - {"lab__taken"}) == len(tools)
    for tool, name in ours.items():
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name)
        assert names.server_of(name) == "lab"
        assert names.assign("lab", [tool], {"lab__taken"}) == {tool: name}


def test_a_callers_headers_are_normalised():
    given = {"lab": {"Authorization": " Bearer x "}, "idle": {}}
    assert headers.validate(given) == {"lab": {"authorization": "Bearer x"}}


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ([TOKEN], "Expected an object with"),
        ({"lab": TOKEN}, "mcp_headers.lab: Expected an object"),
        ({f"Bearer {TOKEN}": {}}, "server's name"),
        ({f"s{n}": {} for n in range(33)}, "more than 32 servers"),
        ({"lab": {f"h{n}": TOKEN for n in range(33)}}, "more than 32 headers"),
        ({"lab": {f"Authorization: {TOKEN}": ""}}, "header's name"),
        ({"lab": {"Mcp-Session-Id": TOKEN}}, "Mcp-Session-Id belongs to the protocol"),
        ({"lab": {"A": TOKEN, "a": TOKEN}}, "given twice"),
        ({"lab": {"A": [TOKEN]}}, "must be a string"),
        ({"lab": {"A": f"{TOKEN}\n"}}, "only ASCII"),
        ({"lab": {"A": f"{TOKEN}é"}}, "only ASCII"),
        ({"lab": {"A": TOKEN * 1_000, "B": TOKEN * 1_000}}, "16,000 characters"),
    ],
)
def test_bad_headers_are_refused_without_being_repeated(value, cause):
    with pytest.raises(Invalid, match=cause) as raised:
        headers.validate(value)
    assert TOKEN not in str(raised.value)


def test_headers_must_be_for_a_server_that_takes_them(owner, outsider, django_assert_num_queries):
    stored(owner.tenant, "lab")
    stored(owner.tenant, "child", url="", command="program")
    stored(outsider.tenant, "theirs")
    assert catalogue.check_mcp_headers(owner.tenant_id, {"lab": {"A": "b"}}) == {"lab": {"a": "b"}}
    for name in ["lba", "child", "theirs"]:
        with pytest.raises(Invalid, match=f'no MCP server named "{name}"'):
            catalogue.check_mcp_headers(owner.tenant_id, {name: {"A": "b"}})
    with django_assert_num_queries(0):
        assert catalogue.check_mcp_headers(owner.tenant_id, {}) == {}


def test_secrets_are_hidden_in_part_and_in_other_spellings_but_settings_are_not():
    values = {
        "cookie": "a=first-1; b=second/2",
        "DATABASE": "db://me:hunter22@host",
        "PASSWORD": "letmein",
        "x-toolsets": "issues",
    }
    said = Mask(confidential(values)).text("first-1 second%2F2 hunter22 letmein issues")
    assert said == "[hidden] [hidden] [hidden] [hidden] issues"


def test_a_tool_keeps_its_name_and_gets_a_schema_that_providers_take():
    listed = types.Tool(name="github_search", title="Search " * 2_000, input_schema={"type": "object"})
    spec = results.spec(listed, Mask(["github"]))
    assert (spec.name, len(spec.description)) == ("github_search", results.DESCRIPTION_CHARS)
    assert spec.parameters == {"type": "object", "properties": {}}


def test_a_structured_result_is_given_once():
    assert read(structured_content={"a": 1}).text == '{"a": 1}'
    assert read(text('{ "a": 1 }'), structured_content={"a": 1}).text == '{ "a": 1 }'
    assert read(text("x"), text("y"), structured_content={"result": ["x", "y"]}).text == "x\ny"
    assert read().text == "[The tool returned nothing.]"


def test_images_are_judged_by_content_size_and_number():
    assert read(image(PNG, "text/html")).images[0].media_type == "image/png"
    for block, cause in [
        (image(b"<svg onload='x'/>"), "not PNG"),
        (types.ImageContent(type="image", data="é?", mime_type="image/png"), "not PNG"),
        (image(PNG + bytes(limits.TOOL_IMAGE_CHARS)), "over 1,500,000 bytes"),
    ]:
        assert read(block).images == ()
        assert cause in read(block).text
    many = read(*[image(PNG)] * (limits.TOOL_IMAGES + 1))
    assert len(many.images) == limits.TOOL_IMAGES
    assert "left out" in many.text
    with pytest.raises(ToolError, match="image was left out"):
        read(image(PNG), is_error=True)


def test_resources_are_named_and_sound_is_left_out():
    note = types.TextResourceContents(uri="note://1", text="Hello")
    result = read(
        types.EmbeddedResource(type="resource", resource=note),
        types.ResourceLink(type="resource_link", name="Two", uri="note://2"),
        types.AudioContent(type="audio", data="", mime_type="audio/wav"),
    )
    assert result.text.splitlines() == [
        "[Resource note://1]",
        "Hello",
        "[Resource Two: note://2]",
        "[Content of the type audio was left out.]",
    ]
