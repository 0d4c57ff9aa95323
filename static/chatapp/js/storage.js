// Values that outlive a reload, kept apart by user and conversation.

import { chat } from "./socket.js";

export function stored(area, name) {
  const key = () => `chatapp:${chat.dataset.user}:${chat.dataset.conversation || "new"}:${name}`;
  // Storage may be full or forbidden. The page then works on, from memory.
  const attempt = (work) => {
    try {
      return work(window[area]);
    } catch {
      return null;
    }
  };
  return {
    read: () => attempt((storage) => JSON.parse(storage.getItem(key()))),
    write: (value) =>
      attempt((storage) => (value.length ? storage.setItem(key(), JSON.stringify(value)) : storage.removeItem(key()))),
  };
}
