// When the focused element is drawn anew, its successor gets the focus. If it has none, the page's main place does.

const byId = (id) => document.getElementById(id);
let focused;

function successor() {
  const holder = byId(focused.closest("[id]")?.id);
  if (focused.id) return holder;
  return [...(holder?.querySelectorAll(focused.localName) ?? [])].find((each) => each.isEqualNode(focused));
}

function restore() {
  if (!focused || focused.isConnected || document.activeElement !== document.body) return;
  // On a touch screen the message box would raise the keyboard.
  const home = (!matchMedia("(pointer: coarse)").matches && byId("message")) || byId("scroller");
  (successor() ?? home).focus({ preventScroll: true });
}

for (const [before, after] of [["htmx:wsBeforeMessage", "htmx:wsAfterMessage"], ["htmx:beforeSwap", "htmx:afterSwap"], ["click", "click"]]) {
  addEventListener(before, () => (focused = document.activeElement), true);
  addEventListener(after, restore);
}
