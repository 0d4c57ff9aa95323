"""Takes the README's screenshots from the real page, on a scripted model.

python -m tests.browser.screenshots
"""

import asyncio
import io
import json
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

from PIL import Image
from playwright.async_api import expect

from tests.browser.actions import ask, completed
from tests.support.chromium import chromium
from tests.support.model_server import Call, ScriptedModel
from tests.support.server import PASSWORD, ROOT, Installation

AGENTS = """
{name: assistant, instructions: assistant}
---
{name: analyst, instructions: analyst, tools: [calculate]}
---
{name: expert, instructions: expert}
---
{name: council, kind: council, members: [assistant, analyst, expert]}
"""
# Title, age in days, and where it is filed.
EARLIER = [
    ("Release checklist", 9, {"pinned": True}),
    ("Trains from Lisbon to Porto", 12, {"folder": "Travel"}),
    ("Quarterly report outline", 5, {"folder": "Work"}),
    ("Why a query skips its index", 1, {}),
    ("Sourdough in a cold kitchen", 1, {}),
    ("Heat pumps below freezing", 3, {}),
    ("A regex for ISO dates", 4, {}),
]
PRICES = "Up 20%, then down 20%: is a price back where it began?"
LOAN = "What does a loan cost a month?"
PAYMENT = r"""For a sum $P$ at a monthly rate $r$ over $n$ months:

$$M = \frac{P\,r}{1 - (1 + r)^{-n}}$$

```python
def payment(p, rate, years):
    r, n = rate / 12, years * 12
    return p * r / (1 - (1 + r)**-n)
```

So 250,000 at 4.2% over 25 years costs **1,347.36** a month."""


def vote(label, reason):
    return [Call("vote", agent_id=label, reason=reason)]


def scripted():
    """Each agent's instructions are its name, which tells the model who is asking."""
    replies = {
        "assistant": [
            [1.2, PAYMENT],
            ["Yes. The rise and the fall are the same size, so they cancel."],
            vote("agent2", "It ran the numbers."),
        ],
        "analyst": [
            [Call("calculate", expression="100 * 1.2 * 0.8")],
            ["No: 100 becomes **96**."],
            vote("agent3", "Right, and it says why."),
        ],
        "expert": [
            ["No, it is **4% lower**. The fall is taken from a larger price than the rise was."],
            vote("agent3", "It names the cause."),
            ["**No, it ends 4% lower.** 100 rises to 120, and 20% of 120 is 24, which leaves 96."],
        ],
    }
    return lambda body: replies[body["messages"][0]["content"].partition("\n")[0]].pop(0)


def history():
    def record(title, days, filed):
        time = (datetime.now(UTC) - timedelta(days=days)).isoformat()
        question = {"id": str(uuid4()), "role": "user", "content": title, "created_at": time}
        about = {"id": str(uuid4()), "title": title, "created_at": time, "updated_at": time}
        return about | filed | {"head_id": question["id"], "messages": [question]}

    records = [record(*each) for each in EARLIER]
    return json.dumps({"format": "chatapp.conversations", "version": 1, "conversations": records})


async def save(page, name):
    """With a palette, which makes the file about a third of the size."""
    await page.mouse.move(0, 0)
    picture = Image.open(io.BytesIO(await page.screenshot(animations="disabled"))).convert("RGB")
    path = ROOT / "docs" / name
    # The commonest colours stay exact, or the backgrounds would be tinted.
    common = [bytes(colour) for _, colour in sorted(picture.getcolors(2**24), reverse=True)[:64]]
    small, pixels = picture.quantize(192, Image.Quantize.MAXCOVERAGE), picture.tobytes()
    exact = {colour: 192 + place for place, colour in enumerate(common)}
    small.putdata([exact.get(pixels[3 * at : 3 * at + 3], near) for at, near in enumerate(small.tobytes())])
    small.putpalette(bytes(small.getpalette()).ljust(3 * 192, b"\0") + b"".join(common))
    small.save(path, optimize=True)
    print(f"{path.relative_to(ROOT)}: {path.stat().st_size:,} bytes")


async def take(url):
    async with chromium() as browser:
        phone = await browser.new_page(
            viewport={"width": 360, "height": 720}, device_scale_factor=2, color_scheme="dark", has_touch=True
        )
        await phone.goto(url)
        await phone.fill("[name=login]", "admin")
        await phone.fill("[name=password]", PASSWORD)
        await phone.keyboard.press("Enter")
        await phone.fill("textarea[name=content]", LOAN)
        await phone.get_by_role("button", name="Send").click()
        await completed(phone)
        await save(phone, "screenshot-phone.png")

        session = await phone.context.storage_state()
        desk = await browser.new_page(viewport={"width": 1200, "height": 830}, storage_state=session)
        await desk.goto(url)
        await ask(desk, "council", PRICES)
        await completed(desk)
        await desk.reload()
        await save(desk, "screenshot.png")


def main():
    expect.set_options(timeout=30_000)
    model, named = ScriptedModel(), {"CHATAPP_MODEL": "a scripted model"}
    model.respond = scripted()
    with (
        tempfile.TemporaryDirectory() as name,
        Installation(Path(name) / "data", model, **named) as server,
    ):
        agents, chats = Path(name) / "agents.yaml", Path(name) / "chats.json"
        agents.write_text(AGENTS)
        chats.write_text(history())
        server.run_together(
            ["adduser", "admin", "--password", PASSWORD, "--staff"],
            ["loadagents", agents],
            ["importchats", chats, "--user", "admin"],
        )
        asyncio.run(take(server.start().url))
    model.close()


if __name__ == "__main__":
    main()
