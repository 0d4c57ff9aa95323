// Telling the user that something was refused.

import { words } from "./words.js";

const SHOWN_MS = 10_000;
export const OFFLINE = words("offline");

const element = document.getElementById("toast");
let timer;

export function toast(message) {
  element.textContent = message;
  element.hidden = !message;
  clearTimeout(timer);
  timer = setTimeout(() => (element.hidden = true), SHOWN_MS);
}

document.addEventListener("htmx:responseError", ({ detail: { xhr } }) => {
  const isPlain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
  toast(isPlain ? xhr.responseText : words("failed"));
});

document.addEventListener("htmx:sendError", ({ detail }) => {
  if (detail.requestConfig.triggeringEvent?.isTrusted) toast(OFFLINE);
});
