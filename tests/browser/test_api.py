"""The API from a browser: its reference, and calls from a page of another origin."""

import pytest
from playwright.async_api import expect

from tests.browser.actions import assert_accessible
from tests.support.site import Site

pytestmark = pytest.mark.asyncio(loop_scope="package")

CALLS = """async ([url, token]) => {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const call = (path, options, more) => fetch(url + path, { ...options, headers: { ...headers, ...more } });
  const sent = await call("/api/v1/messages", { method: "POST", body: '{"content": "Hi", "wait": true}' });
  const path = `/api/v1/conversations/${sent.headers.get("X-Session-Id")}`;
  const events = await call(`${path}/events`, {}, { "Last-Event-ID": "1" });
  let streamed = "";
  for await (const text of events.body.pipeThrough(new TextDecoderStream())) {
    if ((streamed += text).includes("run_finished")) break;
  }
  const blocked = (request) => request.then(() => false, () => true);
  return {
    answer: (await sent.json()).answer,
    firstEvent: streamed.match(/^id: (.*)/m)[1],
    deleted: (await call(path, { method: "DELETE" })).status,
    error: (await (await call(path)).json()).error.code,
    models: (await call("/v1/models", {}, { "X-Stainless-Lang": "js" })).status,
    withCookies: await blocked(call("/api/v1/agents", { credentials: "include" })),
    page: await blocked(fetch(`${url}/accounts/login/`)),
  };
}"""
LISTING = """
from chatapp.models import Tenant
Tenant.objects.get(slug="default").allowed_origins.create(origin={origin!r})
"""


async def test_a_page_of_another_origin_calls_the_api_once_staff_list_it(page, server):
    site = Site()
    try:
        await page.goto(site.serve("/", "<title>Elsewhere</title>", "text/html"))
        with pytest.raises(Exception, match="Failed to fetch"):
            await page.evaluate(CALLS, [server.url, server.token])
        server.run("shell", "-c", LISTING.format(origin=site.url))
        assert await page.evaluate(CALLS, [server.url, server.token]) == {
            "answer": "OK.",
            "firstEvent": "2",
            "deleted": 204,
            "error": "not_found",
            "models": 200,
            "withCookies": True,
            "page": True,
        }
    finally:
        site.close()


async def test_the_reference_leads_from_a_route_to_its_type_on_a_phone(page, server):
    await page.set_viewport_size({"width": 360, "height": 700})
    await page.goto(f"{server.url}/api/v1/docs")
    await page.get_by_role("link", name="Contents").click()
    await page.locator("nav").get_by_role("link", name="Get a run and its result").click()
    await page.locator("#get_run").get_by_role("link", name="Turn").first.click()
    await expect(page.locator("#type-Turn h3")).to_be_in_viewport()
    await assert_accessible(page, "header, #start, #errors, #send_message, #type-Turn, nav")
