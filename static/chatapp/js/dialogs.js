// One dialog element shows whichever form the server puts into it.

const dialog = document.getElementById("dialog");
let openerId;

dialog.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target !== dialog) return;
  // htmx would wire the form only a moment later, and an Enter before that would load a page.
  htmx.process(dialog);
  if (!dialog.open) openerId = document.activeElement.id;
  dialog.showModal();
  dialog.querySelector("input")?.select();
});

// The browser cannot give the focus back to an opener that was drawn anew meanwhile.
dialog.onclose = () => document.querySelector(":focus:not(#dialog *)") || document.getElementById(openerId)?.focus();

dialog.addEventListener("htmx:beforeSend", ({ target }) => target.closest("[data-stays]") || dialog.close());

dialog.addEventListener("click", ({ target }) => {
  if (target === dialog || target.closest("[data-close]")) dialog.close();
});
