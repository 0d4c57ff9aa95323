// The bar under a message: edit, regenerate, continue, copy, and moving between versions.

import { copy } from "./clipboard.js";
import { choice, focusComposer, giveBack, isSending } from "./composer.js";
import { hold, toLatest } from "./scroll.js";
import { chat, request } from "./socket.js";
import { OFFLINE, toast } from "./toast.js";

const COPIED_MS = 1_500;

const editors = new Map();
const bubbleOf = (id) => document.getElementById(`m-${id}`);
const route = (name, id) => `/c/${chat.dataset.conversation}/${name}/?message=${id}`;
let busy, switched;

async function ask(type, message_id, fields) {
  if (busy) return;
  busy = true;
  const reply = await request({ type, message_id, ...fields });
  busy = false;
  const ok = reply?.type === "ok";
  toast(ok ? "" : (reply?.message ?? OFFLINE));
  return ok;
}

async function answer(type, id, content) {
  if (!(await ask(type, id, { ...choice(), content }))) return;
  if (content !== undefined) close(id);
  toLatest();
  focusComposer();
}

function close(id) {
  editors.get(id)?.remove();
  editors.delete(id);
}

function edit(id, button) {
  const form = document.getElementById("editor").content.firstChild.cloneNode(true);
  const box = form.wording;
  box.value = [...bubbleOf(id).childNodes].map(({ data }) => data ?? "").join("");
  form.onsubmit = (event) => {
    event.preventDefault();
    answer("edit", id, box.value);
  };
  form.onreset = () => {
    close(id);
    button.focus();
  };
  box.onkeydown = (event) => {
    if (event.key === "Escape" && !event.isComposing) form.reset();
    if (!isSending(event)) return;
    event.preventDefault();
    form.requestSubmit();
  };
  editors.set(id, form);
  bubbleOf(id).after(form);
  box.focus();
}

async function markdown(id) {
  const response = await fetch(route("markdown", id), { redirect: "error" });
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

async function copyMessage(id, button) {
  const note = document.getElementById("copied");
  const show = (text) => button.classList.toggle("copied", !!(note.textContent = text));
  try {
    await copy(markdown(id));
  } catch {
    return toast(note.dataset.failed);
  }
  show(note.dataset.done);
  setTimeout(show, COPIED_MS, "");
}

chat.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-do]");
  if (!button) return;
  const { value: id, dataset, parentElement: pager } = button;
  if (dataset.do === "copy") copyMessage(id, button);
  else if (dataset.do === "edit") edit(id, button);
  else if (dataset.do !== "switch") answer(dataset.do, id);
  else if (await ask("switch", id)) switched = { id, pager, top: pager.getBoundingClientRect().top };
});

chat.addEventListener("htmx:wsAfterMessage", () => {
  for (const [id, form] of editors) {
    if (form.isConnected) continue;
    if (bubbleOf(id)) bubbleOf(id).after(form);
    else {
      close(id);
      giveBack(form.wording.value);
    }
  }
  if (!switched || switched.pager.isConnected) return;
  // The arrows stay under the pointer. A place far back is not among the turns that were drawn anew.
  const successor = document.getElementById(switched.pager.id);
  if (successor) hold(successor, switched.top);
  else if (!bubbleOf(switched.id)) location.assign(route("show", switched.id));
  switched = null;
});

const wanted = bubbleOf(new URLSearchParams(location.search).get("message"));
if (wanted) {
  hold(wanted, innerHeight / 4);
  wanted.classList.add("wanted");
}
