// The upload of an export: its progress, and why it was refused. The server draws all that follows.

import "./csrf.js";

function on(name, handle) {
  document.addEventListener(name, (event) => event.target.id === "upload" && handle(event.target, event));
}

function show(form, { sending = false, refusal = "" }) {
  form.querySelector(".sending").hidden = !sending;
  form.querySelector(".error").textContent = refusal;
  if (refusal) form.reset(); // Or choosing the same file again would be no change.
}

on("htmx:beforeRequest", (form, event) => {
  const isTooLarge = form.elements.file.files[0].size > form.dataset.mostBytes;
  if (isTooLarge) event.preventDefault();
  show(form, isTooLarge ? { refusal: form.dataset.tooLarge } : { sending: true });
});

on("htmx:xhr:progress", (form, { detail }) => {
  if (detail.total) form.querySelector("progress").value = detail.loaded / detail.total;
});

on("htmx:responseError", (form, { detail: { xhr } }) => {
  const isPlain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  show(form, { refusal: isPlain ? xhr.responseText : form.dataset.failed });
});

on("htmx:sendError", (form) => show(form, { refusal: form.dataset.failed }));
