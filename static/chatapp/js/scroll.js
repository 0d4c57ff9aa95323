// Follow new text while the reader is at the end, and keep their place while they are not.

import { chat } from "./socket.js";

const NEAR_PX = 100;

const scroller = document.getElementById("scroller");
const button = document.getElementById("to-latest");
let following = true;
let lastTop = 0;
let fromEnd = null;

const distance = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

export function toLatest() {
  following = true;
  scroller.scrollTop = scroller.scrollHeight;
  lastTop = scroller.scrollTop;
}

/** Scrolls until the element is `top` pixels down the window. */
export function hold(element, top) {
  scroller.scrollTop += element.getBoundingClientRect().top - top;
  lastTop = scroller.scrollTop;
  following = distance() < 2;
}

export function turnPage(direction) {
  scroller.scrollTop += direction * scroller.clientHeight * 0.85;
}

function isSelecting() {
  const selection = getSelection();
  return !selection.isCollapsed && scroller.contains(selection.anchorNode);
}

/** Any move up lets go, or a fast answer would pull the reader back before they got far enough. */
function notice() {
  if (scroller.scrollTop < lastTop) following = distance() < 2;
  else if (scroller.scrollTop > lastTop && distance() < NEAR_PX) following = true;
  lastTop = scroller.scrollTop;
  button.hidden = following || distance() < NEAR_PX;
}

const sizes = new ResizeObserver(() => {
  notice();
  if (following && isSelecting()) following = false;
  if (following) toLatest();
});

scroller.addEventListener("scroll", notice, { passive: true });
button.addEventListener("click", () => {
  toLatest();
  // The button is about to hide, and would take the focus with it.
  scroller.focus();
});

// Opening a card is reading, too.
scroller.addEventListener("click", ({ target }) => {
  if (target.closest("details:not([open]) > summary") && !chat.querySelector(".working")) following = false;
});

chat.addEventListener("htmx:beforeSwap", ({ target }) => {
  if (target.id === "older") fromEnd = scroller.scrollHeight - scroller.scrollTop;
});
chat.addEventListener("htmx:afterSwap", () => {
  if (fromEnd === null) return;
  scroller.scrollTop = scroller.scrollHeight - fromEnd;
  lastTop = scroller.scrollTop;
  fromEnd = null;
});

toLatest();
sizes.observe(scroller);
sizes.observe(scroller.firstElementChild);
