// Follows the list of conversations, and has the tab's title tell when this one wants its reader.

import { chat, request } from "./socket.js";

const heading = document.getElementById("heading");
const words = document.getElementById("listed-menu").dataset;
let digest = document.getElementById("digest").value;
let state = "";

function show() {
  const unread = state.includes("unread");
  const news = state.includes("waiting") ? words.waiting : unread && document.hidden && words.ready;
  document.title = [news && `● ${news}`, heading.querySelector("h1")?.textContent, "chatapp"].filter(Boolean).join(" · ");
  if (unread && !document.hidden) request({ type: "seen", conversation_id: chat.dataset.conversation });
}

chat.addEventListener("htmx:wsOpen", () => {
  request({ type: "subscribe_list", digest });
  // After a break, anything may be out of date.
  digest = "";
});

document.getElementById("arrivals").addEventListener("htmx:load", ({ target }) => {
  if (target.id !== `listed-${chat.dataset.conversation}`) return;
  state = target.dataset.is;
  show();
});

chat.addEventListener("chat:deleted", () => {
  state = "";
  show();
});
document.addEventListener("visibilitychange", show);
new MutationObserver(show).observe(heading, { childList: true });
