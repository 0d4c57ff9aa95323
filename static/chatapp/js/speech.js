// What a screen reader is told. The thread is no live region: it would be read with every chunk and redraw.

const KEPT_MS = 10_000;
const SAID = `:scope[data-run-status=completed] > .steps > :is([data-phase=complete], [data-phase=post]) > :last-child,
:scope > * > :is(.note:last-child, .aside), :scope > * > .failure p`;

const region = document.getElementById("spoken");
const asked = new Set();

function say(elements, line = document.createElement("p")) {
  line.append([...elements].map(({ innerText }) => innerText).join("\n").trim());
  region.append(line);
  // Or whoever reads down the page would meet it again.
  setTimeout(() => line.remove(), KEPT_MS);
}

document.addEventListener("htmx:load", ({ target }) => {
  // Only the server knows which runs have ended since the page last heard from it.
  if (target.parentNode === region) return say(document.getElementById(target.dataset.of)?.querySelectorAll(SAID) ?? [], target);
  for (const card of [target, ...target.querySelectorAll(".approval")]) {
    if (!card.matches(".approval") || asked.has(card.id)) continue;
    asked.add(card.id);
    say([card.firstElementChild]);
  }
});
