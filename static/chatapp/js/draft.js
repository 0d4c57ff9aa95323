// Text that is not sent yet. Each tab has its own, and the browser keeps the latest for a tab that has none.

import { inBrowser, inTab } from "./storage.js";

export function draftOf(conversation, part = "draft") {
  const key = `${conversation || "new"}:${part}`;
  let text = inTab.read(key) ?? inBrowser.read(key) ?? "";
  return {
    read: () => text,
    write(next) {
      if (next) {
        inTab.write(key, next);
        inBrowser.write(key, next);
      } else {
        inTab.remove(key);
        // Anything else is another tab's.
        if (inBrowser.read(key) === text) inBrowser.remove(key);
      }
      text = next;
    },
  };
}
