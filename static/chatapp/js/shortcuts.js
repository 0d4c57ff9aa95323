// The keys of templates/chat/shortcuts.html. Each row of that list says what its keys do.

const list = document.getElementById("shortcuts");
const onApple = /Mac|iP/.test(navigator.platform);
const last = (selector) => selector && [...document.querySelectorAll(selector)].findLast((each) => each.offsetParent);

function keysOf({ key, code, shiftKey, metaKey, ctrlKey }) {
  // A layout without Latin letters goes by the key's place, and some need Shift for a slash.
  const name = key > "\x7f" ? code.replace("Key", "") : key;
  const held = [(onApple ? metaKey : ctrlKey) && "command", (onApple ? ctrlKey : metaKey) && "other", shiftKey && key !== "/" && "shift"];
  return [...held, name.toLowerCase()].filter(Boolean).join(" ");
}

if (onApple) for (const key of list.querySelectorAll("[data-command]")) key.textContent = "⌘";

document.addEventListener("keydown", (event) => {
  // Autofill sends events without a key. Safari tells of a composition's last key only by its code.
  if (!event.key || event.altKey || event.repeat || event.isComposing || event.keyCode === 229) return;
  const pressed = keysOf(event);
  const { keys, from, click, focus } = [...list.querySelectorAll("[data-keys]")].find(({ dataset }) => dataset.keys === pressed)?.dataset ?? {};
  if (!keys || document.querySelector("dialog[open]")) return;
  if (from && (!event.target.matches(from) || document.querySelector(":popover-open"))) return;
  event.preventDefault();
  list.togglePopover(!click && !focus && !list.matches(":popover-open"));
  last(click)?.click();
  last(focus)?.focus();
});
