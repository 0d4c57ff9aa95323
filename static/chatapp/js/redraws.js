// When the server draws something anew, what the reader had opened stays open, and the focus stays put.

import { chat } from "./socket.js";

const opened = new Set();
let focused;

chat.addEventListener("toggle", ({ target }) => opened[target.open ? "add" : "delete"](target), { capture: true });

chat.addEventListener("htmx:wsBeforeMessage", () => (focused = document.activeElement));

chat.addEventListener("htmx:wsAfterMessage", () => {
  for (const details of opened) {
    if (details.isConnected) continue;
    opened.delete(details);
    const successor = document.getElementById(details.id);
    if (!successor) continue;
    successor.open = true;
    opened.add(successor);
  }
  if (focused?.id && !focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
});
