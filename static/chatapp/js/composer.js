// The box that the user types in. What is in it survives a reload, and comes back if it is refused.

import { draftOf } from "./draft.js";
import { post, recall } from "./outbox.js";
import { toLatest, turnPage } from "./scroll.js";
import { chat, isDeleted } from "./socket.js";
import { toast } from "./toast.js";

// A frame far past the server's limit would drop the socket before it could be refused.
const MOST_UTF16_UNITS = 2_000_000;

const form = document.getElementById("composer");
const { content: box, agent } = form.elements;
const touch = matchMedia("(pointer: coarse)");
let draft = draftOf(chat.dataset.conversation);
// What the new chat's draft held before a deleted conversation's text joined it.
let earlier = "";

const joined = (...texts) => texts.filter(Boolean).join("\n\n");

// On a touch screen that would raise the keyboard over the answer.
export const focusComposer = () => touch.matches || box.focus();

function changed() {
  draft.write(joined(box.value, earlier));
  if (CSS.supports("field-sizing", "content")) return;
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
}

export function giveBack(text) {
  box.value = joined(text, box.value);
  changed();
}

function switchDraft(next) {
  draft.write("");
  draft = next;
  changed();
}

function send(text) {
  toast("");
  post(text, agent.value);
  toLatest();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (isDeleted()) return;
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
  if (event.shiftKey || event.isComposing || event.keyCode === 229) return;
  const modified = event.ctrlKey || event.metaKey;
  // A keyboard on a screen has no Shift+Enter, so there Enter breaks the line.
  if (event.key === "Enter" && (modified || !touch.matches)) form.requestSubmit();
  else if (event.key === "PageUp" && !modified) turnPage(-1);
  else if (event.key === "PageDown" && !modified) turnPage(1);
  else return;
  event.preventDefault();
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
chat.addEventListener("chat:moved", () => switchDraft(draftOf(chat.dataset.conversation)));
chat.addEventListener("chat:deleted", () => {
  const next = draftOf("");
  earlier = next.read();
  box.value = joined(...recall(), box.value);
  form.querySelector(".send").disabled = true;
  switchDraft(next);
});
// The tab's own copy goes with the tab, and another tab may have written over the browser's.
addEventListener("pagehide", changed);

box.value ||= draft.read();
changed();
