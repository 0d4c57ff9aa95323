// What follows the conversation's settings but lies beyond a partial's reach: the pickers.

import { chat } from "./socket.js";

const heading = document.getElementById("heading");
const pickers = document.querySelectorAll("#composer select");
const known = { ...chat.dataset };

function follow(picker) {
  const chosen = chat.dataset[picker.name];
  if (chosen === known[picker.name]) return;
  known[picker.name] = chosen;
  if (picker.value === chosen) return;
  if (![...picker.options].some(({ value }) => value === chosen)) picker.add(new Option(chosen, chosen));
  picker.value = chosen;
  picker.dispatchEvent(new Event("change"));
}

new MutationObserver(() => pickers.forEach(follow)).observe(heading, { childList: true });

heading.addEventListener("click", ({ target }) => target.closest("[popover]")?.hidePopover());

// A new chat has no settings on the server yet, so its address keeps the choice.
for (const picker of pickers) {
  picker.addEventListener("change", () => {
    const chosen = [...pickers].filter(({ value }) => value).map(({ name, value }) => [name, value]);
    if (!chat.dataset.conversation) history.replaceState(null, "", `?${new URLSearchParams(chosen)}`);
  });
}
