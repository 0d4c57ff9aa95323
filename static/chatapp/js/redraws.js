// When the server draws something anew, what the reader had opened, folded or typed stays.

import { chat } from "./socket.js";

// Each element that the reader has changed, with the property that holds the change.
const changed = new Map();

chat.addEventListener("click", ({ target }) => {
  const summary = target.closest("summary");
  if (summary) changed.set(summary.parentElement, "open");
});

chat.addEventListener("input", ({ target }) => target.matches(".approval input") && changed.set(target, "value"));

chat.addEventListener("htmx:wsAfterMessage", () => {
  for (const [element, property] of changed) {
    if (element.isConnected) continue;
    changed.delete(element);
    const successor = document.getElementById(element.id);
    if (!successor) continue;
    successor[property] = element[property];
    changed.set(successor, property);
  }
});
