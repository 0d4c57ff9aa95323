// The list of conversations. The server draws it; this sorts in what arrives, and works the menu and selection.

const byId = (id) => document.getElementById(id);
const [list, menu, selection, done] = ["conversations", "listed-menu", "selection", "done"].map(byId);

/** In place of its former self. A line that belongs on a page not yet loaded is dropped. */
function place(fresh) {
  const { shelf, key } = fresh.dataset;
  fresh.remove();
  const old = byId(fresh.id);
  const focused = document.activeElement;
  const kept = [...(old?.querySelectorAll(":checked, [open]") ?? [])];
  const lines = byId(`shelf-${shelf}`);
  const next = lines && [...lines.children].find((line) => line.dataset.key <= key);
  if (!shelf) old.before(fresh);
  else if (next) next.before(fresh);
  else if (!lines?.querySelector(".loading")) lines?.append(fresh);
  old?.remove();
  for (const { id, open } of kept) Object.assign(byId(id) ?? {}, open ? { open } : { checked: true });
  if (!focused.isConnected) byId(focused.id)?.focus({ preventScroll: true });
}

byId("sidebar").addEventListener("htmx:load", ({ target }) => {
  if (target.parentNode?.id === "arrivals") place(target);
  // It moved up while its page was on the way.
  else if (target.dataset.shelf && byId(target.id) !== target) target.remove();
  byId(`open-${byId("chat")?.dataset.conversation}`)?.setAttribute("aria-current", "page");
});

list.addEventListener("click", ({ target }) => {
  const row = target.closest("[popovertarget]")?.parentNode;
  if (!row) return;
  const { top, right } = row.getBoundingClientRect();
  menu.querySelector("input").value = row.firstChild.value;
  menu.dataset.is = row.dataset.is;
  menu.style.cssText = `--top:${top}px;--end:${right}px`;
});

menu.addEventListener("click", ({ target }) => {
  if (target === menu) return;
  menu.hidePopover();
  const id = menu.querySelector("input").value;
  // The row may have been drawn anew while its menu was open.
  byId(`options-${id}`)?.focus();
  if (!target.closest("#select")) return;
  const box = byId(`select-${id}`);
  box.checked = true;
  box.focus();
});

// While some are selected, a click on a row selects it too.
list.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || !list.querySelector(":checked")) return;
  event.preventDefault();
  link.previousSibling.click();
});

byId("select-all").addEventListener("click", () => {
  for (const box of list.querySelector(":checked").closest("ul").querySelectorAll("input")) box.checked = true;
});

done.addEventListener("htmx:afterSwap", () => selection.reset());
done.addEventListener("click", ({ target }) => target.closest("#dismiss") && done.replaceChildren());
