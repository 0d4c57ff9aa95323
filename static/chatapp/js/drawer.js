// On a narrow screen the sidebar slides over the page.

const main = document.querySelector("main");
const opener = document.querySelector("button[data-drawer]");

function setOpen(open) {
  document.body.classList.toggle("drawer-open", open);
  main.inert = open;
  opener.setAttribute("aria-expanded", open);
  (open ? document.querySelector("#sidebar a") : opener).focus();
}

const isOpen = () => document.body.classList.contains("drawer-open");

document.addEventListener("click", ({ target }) => target.closest("[data-drawer]") && setOpen(!isOpen()));
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && isOpen() && !document.querySelector("dialog[open], :popover-open")) setOpen(false);
});
// A wide screen has no drawer, and nothing to close one with.
addEventListener("resize", () => isOpen() && !opener.offsetParent && setOpen(false));
