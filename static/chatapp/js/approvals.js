// Approve and Deny. The server takes the card away, in every tab, once a decision stands.

import { focusComposer } from "./composer.js";
import { chat, request } from "./socket.js";
import { OFFLINE, toast } from "./toast.js";

async function decide(card, verdict) {
  const approved = verdict !== "deny";
  const reason = approved ? "" : card.querySelector("[name=reason]").value;
  focusComposer();
  card.inert = true;
  const reply = await request({
    type: "approve",
    tool_execution_id: card.dataset.call,
    approved,
    reason,
    always: verdict === "always",
  });
  card.inert = false;
  if (reply?.type !== "ok") toast(reply?.message ?? OFFLINE);
  else if (reply.approved !== approved) toast(`That call had already been ${reply.approved ? "approved" : "denied"}.`);
}

chat.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-verdict]");
  if (button) decide(button.closest(".approval"), button.dataset.verdict);
});

chat.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches(".approval [name=reason]")) return;
  event.preventDefault();
  decide(event.target.closest(".approval"), "deny");
});
