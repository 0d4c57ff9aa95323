// The keys of templates/chat/shortcuts.html. Each row of that list says what its keys do.

const list = document.getElementById("shortcuts");
const last = (selector) => selector && [...document.querySelectorAll(selector)].findLast((each) => each.offsetParent);

function keysOf({ key, code, shiftKey, metaKey, ctrlKey }) {
  // A layout without Latin letters goes by the key's place, and some need Shift for a slash.
  const name = key > "\x7f" ? code.replace("Key", "") : key;
  return (metaKey || ctrlKey ? "command " : "") + (shiftKey && key !== "/" ? "shift " : "") + name.toLowerCase();
}

if (/Mac|iP/.test(navigator.platform)) for (const key of list.querySelectorAll("[data-command]")) key.textContent = "⌘";

document.addEventListener("keydown", (event) => {
  // Autofill sends events without a key. Safari tells of a composition's last key only by its code.
  if (!event.key || event.altKey || event.repeat || event.isComposing || event.keyCode === 229) return;
  const { keys, from, click, focus } = list.querySelector(`[data-keys="${CSS.escape(keysOf(event))}"]`)?.dataset ?? {};
  if (!keys || document.querySelector("dialog[open]")) return;
  if (from && (!event.target.matches(from) || document.querySelector(":popover-open"))) return;
  event.preventDefault();
  click || focus ? list.hidePopover() : list.togglePopover();
  last(click)?.click();
  last(focus)?.focus();
});
