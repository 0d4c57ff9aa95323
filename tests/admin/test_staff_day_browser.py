"""A staff member's day, by the console's own links and buttons."""

from playwright.async_api import expect

from tests.admin.browsing import console_page
from tests.support.model_server import Call
from tests.support.server import PASSWORD

expect.set_options(timeout=20_000)


async def open_list(page, title):
    await page.locator("#nav-sidebar").get_by_role("link", name=title).click()
    await page.wait_for_load_state()


async def add(page, title, **typed):
    await open_list(page, title)
    await page.locator("a[href$='/add/']").first.click()
    await page.wait_for_url("**/add/")
    for name, value in typed.items():
        await page.fill(f"[name={name}]", value)


async def save(page):
    async with page.expect_navigation():
        await page.click("[name=_save]")
    await expect(page.locator(".errorlist, .errornote")).to_have_count(0)


async def test_from_a_new_provider_to_a_test_case_that_passes(install, model):
    model.reply(Call("calculate", expression="6*7"))
    model.reply("It is 41.")
    model.reply("It is 42.")
    async with console_page(install(), "--superuser", "") as page:
        await page.set_viewport_size({"width": 1440, "height": 900})

        await add(page, "Providers", name="Local", base_url=model.url, model_name="large")
        await page.get_by_label("Allow a private address").check()
        await save(page)

        await add(page, "Agents", name="sums", instructions="Count with care.")
        await page.locator("[name=tools][value=calculate]").check()
        await page.get_by_label("E-mail addresses").check()
        await save(page)

        await add(page, "Invitations")
        await save(page)
        newcomer = await page.context.browser.new_page()
        await newcomer.goto(await page.locator("code.secret").inner_text())
        await newcomer.get_by_label("Name").fill("newcomer")
        await newcomer.get_by_label("Password", exact=True).fill(PASSWORD)
        await newcomer.get_by_label("Password again").fill(PASSWORD)
        await newcomer.get_by_role("button", name="Create account").click()

        await add(page, "Budgets", tokens="50000")
        await page.locator("#select2-id_user-container").click()
        await page.get_by_role("option", name="newcomer").click()
        await save(page)

        await newcomer.get_by_label("Agent", exact=True).select_option("sums")
        await newcomer.fill("textarea[name=content]", "Six sevens? Tell me@example.org")
        await newcomer.get_by_role("button", name="Send").click()
        await expect(newcomer.locator("[data-run-status=completed]")).to_contain_text("It is 41.")
        await newcomer.get_by_role("button", name="Bad answer").click()
        await expect(newcomer.get_by_text("Your rating is saved")).to_be_visible()

        await open_list(page, "Ratings")
        await page.get_by_role("link", name="Six sevens?").click()
        await expect(page.locator("#thread")).to_contain_text("Six sevens? Tell [e-mail address removed]")
        await page.locator("#thread").get_by_role("link", name="Inspect").click()
        await expect(page.locator(".timeline > li strong:first-of-type").first).to_have_text("large")
        await expect(page.locator(".timeline > li")).to_contain_text(["large", "calculate", "large"])
        await page.get_by_role("link", name="What was sent").last.click()
        await expect(page.get_by_text("Count with care.")).to_be_visible()
        await page.go_back()

        await page.get_by_role("link", name="Make a test case").click()
        await page.locator("textarea[name=checks_text]").first.fill("42")
        await save(page)

        await add(page, "Evaluations")
        await page.select_option(
            "[name=case_set]", index=await page.locator("[name=case_set] option").count() - 1
        )
        await page.select_option("[name=agent]", label="sums (default)")
        await page.get_by_role("button", name="Run", exact=True).click()
        await expect(page.locator(".result .badge")).to_have_text("Passed")

        await open_list(page, "Budgets")
        await expect(page.locator("#result_list")).to_contain_text("newcomer")
        await open_list(page, "Audit record")
        await expect(page.locator("#result_list")).to_contain_text("Conversation read")
