// What follows the conversation's settings but lies beyond a partial's reach: the tab's title and the picker.

import { chat } from "./socket.js";

const heading = document.getElementById("heading");
const picker = document.querySelector("select[name=agent]");
let agent = chat.dataset.agent;

new MutationObserver(() => {
  document.title = `${heading.querySelector("h1").textContent} · chatapp`;
  if (chat.dataset.agent === agent) return;
  agent = chat.dataset.agent;
  if (picker.value === agent) return;
  if (![...picker.options].some(({ value }) => value === agent)) picker.add(new Option(agent, agent));
  picker.value = agent;
  picker.dispatchEvent(new Event("change"));
}).observe(heading, { childList: true });

// A new chat has no settings on the server yet, so its address keeps the choice.
picker.addEventListener("change", () => {
  if (!chat.dataset.conversation) history.replaceState(null, "", `?${new URLSearchParams({ agent: picker.value })}`);
});
