from playwright.async_api import expect

from chatapp.core import limits
from tests.admin.browsing import console_page
from tests.support.documents import folder_of


async def test_staff_create_a_collection_upload_files_and_download_one(install, tmp_path):
    docs = folder_of(
        tmp_path / "docs", {"leave.html": "<p>30 days</p>", "pay.md": "Monthly.", "huge.txt": ""}
    )
    with (docs / "huge.txt").open("wb") as huge:
        huge.truncate(limits.UPLOAD_BYTES)
    site = install()
    async with console_page(site, "--staff", "collection/add/") as page:
        await page.fill("input[name=name]", "handbook")
        await page.click("[name=_save]")
        await page.wait_for_url("**/document/add/*")

        files = page.get_by_label("Files")
        await files.set_input_files(docs / "huge.txt")
        await expect(files).to_have_js_property("validationMessage", "huge.txt is larger than 50 MB.")
        await files.set_input_files([docs / "leave.html", docs / "pay.md"])
        await page.get_by_role("button", name="Upload").click()
        await page.get_by_role("link", name="leave.html", exact=True).click()
        async with page.expect_download() as started:
            await page.get_by_role("link", name="Download").click()
        assert (await (await started.value).path()).read_text() == "<p>30 days</p>"
