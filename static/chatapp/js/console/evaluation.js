// Keeps a running evaluation's page up to date. Parts that have not changed stay, with their focus and scrolling.

const PAUSE_MS = 1000;
const shown = document.getElementById("evaluation");

function adopt(fresh) {
  const parts = [...fresh.children];
  for (const [index, part] of parts.entries()) {
    const old = shown.children[index];
    if (!old) shown.append(part);
    else if (!part.id || old.id !== part.id || old.dataset.state !== part.dataset.state) old.replaceWith(part);
  }
  while (shown.children.length > parts.length) shown.lastElementChild.remove();
  shown.dataset.status = fresh.dataset.status;
}

while (shown.dataset.status === "running") {
  await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  if (document.hidden) continue;
  try {
    const response = await fetch(location.href);
    if (response.status >= 500) continue;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById("evaluation");
    if (fresh) adopt(fresh);
    else location.reload(); // It was deleted, or the viewer was signed out.
  } catch {
    // The server is restarting. The evaluation goes on afterwards.
  }
}
