// The Copy button of a shared link.

import { copy } from "./clipboard.js";

document.addEventListener("click", async ({ target }) => {
  const { link, done } = target.dataset;
  if (!link) return;
  await copy(link);
  const label = (target.dataset.label ??= target.textContent);
  target.textContent = done;
  setTimeout(() => (target.textContent = label), 1500);
});
