// The box that the user types in. What is in it survives a reload, and comes back if it is refused.

import * as tray from "./attachments.js";
import { draftOf } from "./draft.js";
import { post, recall } from "./outbox.js";
import { toLatest, turnPage } from "./scroll.js";
import { chat, isDeleted } from "./socket.js";
import { toast } from "./toast.js";
import { words } from "./words.js";

// A frame far past the server's limit would drop the socket before it could be refused.
const MOST_UTF16_UNITS = 2_000_000;

const form = document.getElementById("composer");
const { content: box, agent, model } = form.elements;
const blind = document.getElementById("blind");
const touch = matchMedia("(pointer: coarse)");
let draft = draftOf(chat.dataset.conversation);
let attachedDraft = draftOf(chat.dataset.conversation, "attached");
// What the new chat's draft held before a deleted conversation's text joined it.
let earlier = "";

const joined = (...texts) => texts.filter(Boolean).join("\n\n");
const itemsOf = (stored) => JSON.parse(stored.read() || "[]");

// On a touch screen that would raise the keyboard over the answer.
export const focusComposer = () => touch.matches || box.focus();

export const choice = () => ({ agent: agent.value, model: model?.value });

// Safari ends a composition before the Enter that confirms it, and tells only by the key code.
const isPlain = (event) => !(event.shiftKey || event.isComposing || event.keyCode === 229);

// A keyboard on a screen has no Shift+Enter, so there Enter breaks the line.
export const isSending = (event) =>
  isPlain(event) && event.key === "Enter" && (event.ctrlKey || event.metaKey || !touch.matches);

function changed() {
  draft.write(joined(box.value, earlier));
  const attached = tray.attached();
  attachedDraft.write(attached.length ? JSON.stringify(attached) : "");
  if (CSS.supports("field-sizing", "content")) return;
  box.style.height = "auto";
  box.style.height = `${box.scrollHeight}px`;
}

export function giveBack(text, attached = [], refusal) {
  tray.restore(attached, refusal);
  box.value = joined(text, box.value);
  changed();
}

function switchDraft(conversation) {
  draft.write("");
  attachedDraft.write("");
  draft = draftOf(conversation);
  attachedDraft = draftOf(conversation, "attached");
  changed();
}

function send(text, attached = []) {
  toast("");
  post(text, choice(), attached);
  toLatest();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (isDeleted()) return;
  if (box.value.length > MOST_UTF16_UNITS) return toast(words("tooLong"));
  const obstacle = tray.obstacle();
  if (obstacle) toast(obstacle);
  else if (tray.isUploading()) form.classList.add("waiting");
  else if (!blind.offsetParent && (box.value.trim() || tray.attached().length)) {
    send(box.value, tray.attached());
    tray.clear();
    box.value = "";
    changed();
  }
  box.focus();
});

box.addEventListener("keydown", (event) => {
  if (!isPlain(event)) return;
  const modified = event.ctrlKey || event.metaKey;
  if (isSending(event)) form.requestSubmit();
  else if (event.key === "PageUp" && !modified) turnPage(-1);
  else if (event.key === "PageDown" && !modified) turnPage(1);
  else return;
  event.preventDefault();
});

// Whoever goes on writing no longer wants it sent as soon as the uploads end.
function edited() {
  form.classList.remove("waiting");
  changed();
}

box.addEventListener("input", edited);

chat.addEventListener("chat:attached", () => {
  changed();
  if (tray.isUploading() || !form.classList.contains("waiting")) return;
  form.classList.remove("waiting");
  form.requestSubmit();
});
chat.addEventListener("chat:detached", () => {
  edited();
  focusComposer();
});
chat.addEventListener("chat:unpasted", ({ detail }) => {
  box.setRangeText(detail, box.selectionStart, box.selectionStart, "end");
});

chat.addEventListener("click", ({ target }) => {
  const example = target.closest("[data-example]");
  if (!example) return;
  send(example.textContent);
  box.focus();
});

chat.addEventListener("chat:refused", ({ detail }) => {
  giveBack(detail.content, detail.attached, detail.reason);
  toast(detail.reason);
});
chat.addEventListener("chat:moved", () => switchDraft(chat.dataset.conversation));
chat.addEventListener("chat:deleted", () => {
  earlier = draftOf("").read();
  const unsent = recall();
  box.value = joined(...unsent.map(({ content }) => content), box.value);
  tray.restore([...unsent.flatMap(({ attached }) => attached ?? []), ...itemsOf(draftOf("", "attached"))]);
  form.querySelector(".send").disabled = true;
  switchDraft("");
});
// The tab's own copy goes with the tab, and another tab may have written over the browser's.
addEventListener("pagehide", changed);

box.value ||= draft.read();
tray.restore(itemsOf(attachedDraft));
changed();
