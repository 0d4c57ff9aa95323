// On a narrow screen the sidebar slides over the chat.

const opener = document.querySelector("button[data-drawer]");

function setOpen(open) {
  document.body.classList.toggle("drawer-open", open);
  opener.setAttribute("aria-expanded", open);
  (open ? document.querySelector("#sidebar a") : opener).focus();
}

const isOpen = () => document.body.classList.contains("drawer-open");

document.addEventListener("click", ({ target }) => target.closest("[data-drawer]") && setOpen(!isOpen()));
document.addEventListener("keydown", ({ key }) => key === "Escape" && isOpen() && setOpen(false));
