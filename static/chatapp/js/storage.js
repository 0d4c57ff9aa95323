// Values that outlive the page, kept apart by user.

import { chat } from "./socket.js";

function area(name) {
  const prefix = `chatapp:${chat.dataset.user}:`;
  // Storage may be full or forbidden. The page then works on, from memory.
  const attempt = (work) => {
    try {
      return work(window[name]);
    } catch {
      return null;
    }
  };
  const parse = (key) => attempt((storage) => JSON.parse(storage.getItem(key)));
  return {
    read: (key) => parse(prefix + key),
    readAll: (start) =>
      (attempt(Object.keys) ?? []).filter((key) => key.startsWith(prefix + start)).map(parse).filter(Boolean),
    write: (key, value) => attempt((storage) => storage.setItem(prefix + key, JSON.stringify(value))),
    remove: (key) => attempt((storage) => storage.removeItem(prefix + key)),
  };
}

export const inTab = area("sessionStorage");
export const inBrowser = area("localStorage");
