// Sends chosen and dropped files one by one, so that none is held up or refused for another's sake.

import { csrfToken } from "./csrf.js";
import { OFFLINE } from "./toast.js";
import { words } from "./words.js";

const form = document.getElementById("upload");
const sending = document.getElementById("sending");
const notes = document.getElementById("notes");
let batch = null;

function refuse(path, cause) {
  const note = form.querySelector("template").content.cloneNode(true);
  note.querySelector("bdi").textContent = path;
  note.querySelector("span").textContent = cause;
  notes.append(note);
}

async function add(chosen) {
  if (batch) return batch.files.push(...chosen);
  batch = { files: chosen, paths: new Set(), stopped: false };
  sending.hidden = false;
  for (const [index, { file, folder }] of batch.files.entries()) {
    const path = folder + file.name;
    const show = (part) => {
      sending.querySelector("span").textContent = words("sending", { number: index + 1, total: batch.files.length, name: path });
      sending.querySelector("progress").value = (index + part) / batch.files.length;
    };
    show(0);
    const cause = objection(file, path) ?? (await send(file, folder, show));
    htmx.trigger(document.body, "documents-changed");
    if (cause) refuse(path, cause);
    else batch.paths.add(path);
    if (batch.stopped) break;
  }
  sending.hidden = true;
  batch = null;
}

function objection(file, path) {
  const most = form.dataset.fileBytes;
  if (file.size > most) return words("tooLarge", { size: most / 2 ** 20 });
  if (batch.paths.has(path)) return words("samePath");
}

// Resolves with a cause if the server could give no word on this file.
function send(file, folder, show) {
  const body = new FormData();
  body.append("folder", folder);
  body.append("files", file);
  const xhr = (batch.xhr = new XMLHttpRequest());
  xhr.open("POST", form.action);
  xhr.setRequestHeader("HX-Request", "true");
  xhr.setRequestHeader("X-CSRFToken", csrfToken());
  xhr.upload.onprogress = ({ loaded, total }) => show(loaded / (total || 1));
  xhr.send(body);
  return new Promise((resolve) => {
    xhr.onabort = () => resolve(words("stopped"));
    xhr.onerror = () => resolve(`${OFFLINE} ${words("moved")}`);
    xhr.onload = () => {
      if (xhr.getResponseHeader("HX-Refresh")) return resolve(words("signedOut"));
      if (xhr.status === 200) return resolve(notes.insertAdjacentHTML("beforeend", xhr.responseText));
      const isPlain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
      resolve(isPlain ? xhr.responseText : words("status", xhr));
    };
  });
}

// A dropped folder keeps its shape, less what is hidden in it.
async function* filesIn(entry, folder = "") {
  const promised = (read) => new Promise(read).catch(() => refuse(folder + entry.name, words("unopened")));
  if (entry.isFile) {
    const file = await promised(entry.file.bind(entry));
    if (file) yield { file, folder };
    return;
  }
  const reader = entry.createReader();
  for (let entries; (entries = await promised(reader.readEntries.bind(reader)))?.length; ) {
    for (const each of entries) if (!each.name.startsWith(".")) yield* filesIn(each, `${folder}${entry.name}/`);
  }
}

async function drop({ items }) {
  // The browser empties the list once this handler first waits.
  const dropped = [...items].filter(({ kind }) => kind === "file").map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const chosen = [];
  if (!batch) notes.replaceChildren();
  for (const [entry, file] of dropped) {
    if (entry?.isDirectory) for await (const each of filesIn(entry)) chosen.push(each);
    else chosen.push({ file, folder: "" });
  }
  add(chosen);
}

if (form) {
  form.dataset.ready = "";
  form.addEventListener("change", ({ target }) => {
    if (!batch) notes.replaceChildren();
    add([...target.files].map((file) => ({ file, folder: "" })));
    target.value = "";
  });
  sending.querySelector("button").addEventListener("click", () => {
    batch.stopped = true;
    batch.xhr.abort();
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dropping", type === "dragover");
      if (type === "drop") drop(event.dataTransfer);
    });
  }
  addEventListener("beforeunload", (event) => batch && event.preventDefault());
}
