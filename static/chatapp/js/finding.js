// The search dialog. The arrows move the focus itself, so a result is a plain link.

const dialog = document.getElementById("finder");
const opener = document.getElementById("find");
const input = dialog.querySelector("input");
const failed = document.getElementById("find-failed");
const links = () => [...dialog.querySelectorAll("a")];
const onApple = /Mac|iP/.test(navigator.platform);
// The search that the results are of, and whether Enter came ahead of them.
let shown, entered;

function open() {
  shown = entered = null;
  dialog.showModal();
  input.select();
  htmx.trigger(input, "find");
}

if (onApple) opener.lastChild.textContent = "⌘K";
opener.addEventListener("click", open);

document.addEventListener("keydown", (event) => {
  // On a Mac, Ctrl+K deletes the rest of the line.
  if (event.key !== "k" || !(onApple ? event.metaKey : event.ctrlKey) || event.altKey) return;
  event.preventDefault();
  dialog.open ? dialog.close() : open();
});

dialog.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (event.isComposing || event.ctrlKey || event.metaKey) return;
  entered = false;
  if (step) {
    event.preventDefault();
    const stops = [input, ...links()];
    stops[stops.indexOf(target) + step]?.focus();
  } else if (key === "Enter" && target === input) {
    entered = shown !== input.value;
    entered ? htmx.trigger(input, "find") : links()[0]?.click();
  } else if (/^(\S|Backspace)$/.test(key)) input.focus();
});

dialog.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  // A request that a newer one replaced has no response either, but is no failure.
  if (target !== input || !detail.successful) return;
  failed.hidden = true;
  shown = detail.requestConfig.parameters.q;
  // An arrow was ahead of the results, and its link has gone.
  if (!dialog.contains(document.activeElement)) (links()[0] ?? input).focus();
  if (entered && dialog.open && shown === input.value) links()[0]?.click();
});

for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  dialog.addEventListener(failure, (event) => {
    event.stopPropagation();
    shown = failed.hidden = false;
  });
}

dialog.addEventListener("click", ({ target }) => {
  if (target === dialog || target.closest("[data-close], a")) dialog.close();
});
