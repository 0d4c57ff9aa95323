// A citation opens its passage over the conversation. Without this, it is a link to a page of its own.

const dialog = document.getElementById("dialog");

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-source]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  await htmx.ajax("GET", link.href, dialog);
  dialog.querySelector("mark")?.scrollIntoView();
});
