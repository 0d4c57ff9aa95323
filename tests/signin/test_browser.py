"""The ways in, on a real server and in Chromium."""

import re

import requests
from playwright.async_api import expect

from tests.admin.browsing import console_page
from tests.support.server import PASSWORD

ELSEWHERE = re.compile(r"^https?://(?!localhost:|127\.0\.0\.1:)")


async def keep_local(context):
    """The provider's page asks a CDN for its styles."""
    await context.route(ELSEWHERE, lambda route: route.fulfill(body=""))


async def sign_in_at_provider(page, subject):
    await page.locator("input[name=sub]").fill(subject)
    await page.locator("input[name=sub]").press("Enter")


async def test_a_provider_is_set_up_tried_and_signed_in_with(install, idp):
    site = install()
    idp.knows("s-1", preferred_username="ada")
    async with console_page(site, "--superuser", "identityprovider/add/") as page:
        await keep_local(page.context)
        await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        await page.get_by_role("button", name="Copy").click()
        await expect(page.get_by_role("button", name="Copied")).to_be_visible()
        client_id, secret = idp.register(await page.evaluate("navigator.clipboard.readText()"))
        typed = {"name": "Acme ID", "issuer": idp.url, "client_id": client_id, "client_secret": secret}
        for field, text in typed.items():
            await page.locator(f"#id_{field}").fill(text)
        await page.get_by_label("Allow a private address").check()
        await page.get_by_role("button", name="Try signing in").click()
        await sign_in_at_provider(page, "s-1")
        await page.get_by_text("The provider confirmed the sign-in").wait_for()

        await page.context.clear_cookies()
        await page.goto(f"{site.url}/account/")
        await page.get_by_role("button", name="Continue with Acme ID").click()
        await sign_in_at_provider(page, "s-1")
        await page.wait_for_url(f"{site.url}/account/")
        await expect(page.locator(".signed-in")).to_have_text("ada")


def test_the_count_of_failed_sign_ins_outlives_the_process(install):
    def sign_in(password):
        with requests.Session() as http:
            http.trust_env = False
            token = http.get(page := f"{site.url}/accounts/login/").cookies["csrftoken"]
            form = {"login": "ada", "password": password, "csrfmiddlewaretoken": token}
            return http.post(page, form).status_code

    with install() as site:
        site.run("adduser", "ada", "--password", PASSWORD)
        site.start()
        assert [sign_in("wrong") for _ in range(5)] == [200] * 5
        site.kill()
        site.start()
        assert sign_in(PASSWORD) == 429
