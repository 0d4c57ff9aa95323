// Approve and Deny. The server takes the card away, in every tab, once a decision stands.

import { focusComposer } from "./composer.js";
import { chat, request } from "./socket.js";
import { OFFLINE, toast } from "./toast.js";
import { words } from "./words.js";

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
  else if (reply.approved !== approved) toast(words(reply.approved ? "wasApproved" : "wasDenied"));
}

/** Other members may have pushed the card out of view, or the reader may have folded its member. */
function reveal(card) {
  for (let fold = card; (fold = fold.parentElement.closest("details")); ) fold.open = true;
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
}

chat.addEventListener("click", ({ target, detail: clicks }) => {
  if (target.closest("#to-approval")) return reveal(chat.querySelector(".approval"));
  const button = target.closest("[data-verdict]");
  // The second half of a double click would land on the next card, which has moved up unread.
  if (button && clicks < 2) decide(button.closest(".approval"), button.dataset.verdict);
});

chat.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches(".approval [name=reason]")) return;
  event.preventDefault();
  decide(event.target.closest(".approval"), "deny");
});
