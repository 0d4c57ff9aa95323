// The box that the user types in. What is in it survives a reload, and comes back if it is refused.

import { post } from "./outbox.js";
import { toLatest } from "./scroll.js";
import { chat } from "./socket.js";
import { stored } from "./storage.js";
import { toast } from "./toast.js";

// A frame far past the server's limit would drop the socket before it could be refused.
const MOST_UTF16_UNITS = 2_000_000;

const form = document.getElementById("composer");
const { content: box, agent } = form.elements;
const draft = stored("localStorage", "draft");

function changed() {
  draft.write(box.value);
  if (CSS.supports("field-sizing", "content")) return;
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
}

export function giveBack(text) {
  box.value = box.value ? `${text}\n\n${box.value}` : text;
  changed();
}

function send(text) {
  toast("");
  post(text, agent.value);
  toLatest();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (box.value.length > MOST_UTF16_UNITS) return toast("A message holds up to 1,000,000 characters.");
  if (box.value.trim()) {
    send(box.value);
    box.value = "";
    changed();
  }
  box.focus();
});

box.addEventListener("keydown", (event) => {
  // Safari ends a composition before the Enter that confirms it, and tells only by the key code.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  form.requestSubmit();
});

box.addEventListener("input", changed);

chat.addEventListener("click", ({ target }) => {
  const example = target.closest("[data-example]");
  if (!example) return;
  send(example.textContent);
  box.focus();
});

chat.addEventListener("chat:refused", ({ detail }) => {
  giveBack(detail.content);
  toast(detail.reason);
});
chat.addEventListener("chat:leaving", () => draft.write(""));
chat.addEventListener("chat:arrived", changed);

box.value ||= draft.read() ?? "";
changed();
