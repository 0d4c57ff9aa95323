// One dialog element shows whichever form the server puts into it.

const dialog = document.getElementById("dialog");

dialog.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target !== dialog) return;
  dialog.showModal();
  dialog.querySelector("input")?.select();
});

dialog.addEventListener("htmx:beforeSend", ({ target }) => target.closest("[data-stays]") || dialog.close());

dialog.addEventListener("click", ({ target }) => {
  if (target === dialog || target.closest("[data-close]")) dialog.close();
});
