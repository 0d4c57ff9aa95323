// The account's pages: preferences that apply at once, the device's time zone, and copying a new token.

import "./csrf.js";

const form = document.getElementById("preferences");
if (form) {
  const zones = form.elements.time_zone;
  const offer = document.getElementById("own-zone");
  const saved = document.getElementById("saved");
  const own = [...zones.options].find(({ value }) => value === Intl.DateTimeFormat().resolvedOptions().timeZone);

  const show = () => {
    document.documentElement.dataset.theme = form.elements.theme.value;
    offer.hidden = !own || own.selected;
    saved.textContent = "";
  };
  offer.querySelector("[data-zone]").textContent = own?.text;
  offer.addEventListener("click", () => {
    own.selected = true;
    zones.focus();
    zones.dispatchEvent(new Event("change", { bubbles: true }));
  });
  form.addEventListener("change", show);
  // The form's own token would go stale at the next sign-in, and Django prefers it to the header.
  form.elements.csrfmiddlewaretoken.remove();
  form.addEventListener("htmx:afterRequest", ({ detail }) => {
    saved.className = detail.successful ? "hint" : "error";
    if (!detail.successful) saved.textContent = form.dataset.failure;
  });
  show();
}

document.getElementById("copy")?.addEventListener("click", async ({ currentTarget: button }) => {
  const secret = document.getElementById("secret");
  getSelection().selectAllChildren(secret);
  // Over plain HTTP there is no clipboard API.
  if (navigator.clipboard) await navigator.clipboard.writeText(secret.textContent);
  else if (!document.execCommand("copy")) return;
  button.lastElementChild.textContent = button.dataset.done;
});
