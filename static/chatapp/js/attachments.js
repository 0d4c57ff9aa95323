// What goes with the next message. Each file is uploaded at once, so the draft and the outbox hold only its id.

import { csrfToken } from "./csrf.js";
import { chat, isDeleted } from "./socket.js";
import { OFFLINE, toast } from "./toast.js";
import { words } from "./words.js";

// As on the server, which would refuse them only after the wait.
const MOST = 10;
const MOST_MB = 50;
const LONG_PASTE = 4000;

const tray = document.getElementById("tray");
const picker = document.getElementById("files");
const chips = new Map();

const address = (id) => `/attachments/${id}/`;
// With the first, a refusal comes as plain text.
const headers = () => ({ "HX-Request": "true", "X-CSRFToken": csrfToken() });
const announce = (name, detail) => chat.dispatchEvent(new CustomEvent(name, { detail }));
const changed = () => announce("chat:attached");

export const attached = () => [...chips.keys()].map(({ id, name, size, delivery, pasted }) => ({ id, name, size, delivery, pasted }));
export const isUploading = () => Boolean(tray.querySelector(".busy"));

export function obstacle() {
  if (tray.querySelector(".failed")) return words("removeFailed");
  if (chips.size > MOST) return words("tooMany", { most: MOST });
}

export function clear() {
  chips.clear();
  tray.replaceChildren();
}

/** Puts back what `attached` gave. `refusal` may name one as lost. */
export function restore(items, refusal = "") {
  for (const item of items) {
    if (item.id && attached().some(({ id }) => id === item.id)) continue;
    const lost = !item.id || refusal.includes(item.id);
    show({ ...item, error: lost && words("lost") });
  }
}

function sizeOf(bytes) {
  if (bytes < 1024) return words("bytes", { size: bytes });
  if (bytes < 2 ** 20) return words("kilobytes", { size: (bytes / 1024).toFixed(1) });
  return words("megabytes", { size: (bytes / 2 ** 20).toFixed(1) });
}

export function chipFor({ id, name, size, delivery, error, upload }) {
  const chip = document.getElementById("chip").content.firstElementChild.cloneNode(true);
  const isPicture = delivery === "image" && !error;
  chip.classList.add(error ? "failed" : upload ? "busy" : isPicture ? "picture" : "ready");
  chip.title = chip.querySelector("bdi").textContent = name;
  chip.querySelector("small").textContent = error || sizeOf(size);
  chip.querySelector(".remove").ariaLabel = words("remove", { name });
  if (error) chip.firstElementChild.role = "alert";
  if (isPicture) chip.firstElementChild.replaceWith(Object.assign(new Image(), { src: `${address(id)}picture/`, alt: name }));
  return chip;
}

function show(item) {
  const chip = chipFor(item);
  chip.querySelector(".remove").onclick = () => remove(item);
  if (item.pasted && !item.error) Object.assign(chip.querySelector(".link"), { hidden: false, onclick: () => putBack(item) });
  if (chips.has(item)) chips.get(item).replaceWith(chip);
  else tray.append(chip);
  chips.set(item, chip);
}

function remove(item) {
  chips.get(item)?.remove();
  chips.delete(item);
  item.upload?.abort();
  if (item.id) fetch(address(item.id), { method: "DELETE", headers: headers() }).catch(() => {});
  announce("chat:detached");
}

async function putBack(item) {
  const source = item.file ?? (await fetch(address(item.id), { redirect: "error" }).catch(() => null));
  if (!item.file && !source?.ok) return toast(source ? words("textLost") : OFFLINE);
  const text = await source.text();
  if (!chips.has(item)) return;
  announce("chat:unpasted", text);
  remove(item);
}

function add(file, pasted) {
  const item = { name: file.name, size: file.size, file, pasted };
  if (attached().length >= MOST) item.error = words("tooMany", { most: MOST });
  else if (file.size > MOST_MB * 2 ** 20) item.error = words("tooLarge", { size: MOST_MB });
  else upload(item);
  show(item);
  changed();
}

function upload(item) {
  const request = (item.upload = new XMLHttpRequest());
  const body = new FormData();
  body.append("file", item.file);
  request.open("POST", "/attachments/");
  for (const header of Object.entries(headers())) request.setRequestHeader(...header);
  request.upload.onprogress = ({ loaded, total }) => chips.get(item)?.style.setProperty("--done", loaded / total);
  request.onloadend = () => {
    if (!chips.has(item)) return;
    item.upload = null;
    if (request.status === 201) Object.assign(item, JSON.parse(request.responseText));
    else if (request.getResponseHeader("Content-Type")?.startsWith("text/plain")) {
      item.error = request.responseText.replace(`${item.name}: `, "");
    } else item.error = words(request.status ? "attachAgain" : "notUploaded");
    show(item);
    if (item.error && item.pasted) putBack(item);
    changed();
  };
  request.send(body);
}

const addAll = (files) => [...files].forEach((file) => add(file));

document.getElementById("attach").onclick = () => picker.click();
picker.onchange = () => {
  addAll(picker.files);
  picker.value = "";
};

picker.form.addEventListener("paste", (event) => {
  const { files, types } = event.clipboardData;
  const text = event.clipboardData.getData("text/plain");
  // Cells and paragraphs from an office program come with a picture of themselves.
  if (files.length && !(text && types.includes("text/html"))) addAll(files);
  else if (text.trim().length <= LONG_PASTE || chips.size >= MOST) return;
  else add(new File([text], `${words("pasted")}.txt`, { type: "text/plain" }), true);
  event.preventDefault();
});

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files") || isDeleted()) return;
    event.preventDefault();
    chat.classList.toggle("dropping", type === "dragover" || (type === "dragleave" && Boolean(event.relatedTarget)));
    if (type === "drop") addAll(event.dataTransfer.files);
  });
}
