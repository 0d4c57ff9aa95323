// One dialog element shows whichever form the server puts into it.

const dialog = document.getElementById("dialog");

dialog.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target !== dialog) return;
  // htmx would wire the form only a moment later, and an Enter before that would load a page.
  htmx.process(dialog);
  dialog.showModal();
  dialog.querySelector("input")?.select();
});

dialog.addEventListener("htmx:beforeSend", ({ target }) => target.closest("[data-stays]") || dialog.close());

dialog.addEventListener("click", ({ target }) => {
  if (target === dialog || target.closest("[data-close]")) dialog.close();
});
