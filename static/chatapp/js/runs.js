// Stop, Retry, Send now and Withdraw.

import { focusComposer, giveBack } from "./composer.js";
import { chat, request } from "./socket.js";
import { OFFLINE, toast } from "./toast.js";

chat.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-request]");
  if (!button) return;
  const withdrawn = "withdraw" in button.dataset && button.closest(".pending").querySelector(".bubble");
  // The button is about to go, and would take the focus with it.
  focusComposer();
  button.disabled = true;
  const reply = await request({ type: button.dataset.request, run_id: button.dataset.run });
  button.disabled = false;
  if (reply?.type !== "ok") toast(reply?.message ?? OFFLINE);
  else if (withdrawn && reply.status === "cancelled") takeBack(withdrawn);
});

function takeBack(bubble) {
  const attached = [...bubble.querySelectorAll(".chip")].map(({ dataset }) => ({ ...dataset }));
  giveBack([...bubble.childNodes].map(({ data }) => data ?? "").join(""), attached);
}
