// Keeps the dashboard's count of runs fresh while its tab is in view.

const PAUSE_MS = 5000;
const counts = document.getElementById("now");
const stale = document.getElementById("now-stale");

async function refresh() {
  if (document.hidden) return;
  try {
    // A redirect would bring the form to sign in.
    const response = await fetch(counts.dataset.source, { redirect: "error", signal: AbortSignal.timeout(PAUSE_MS) });
    if (!response.ok) throw new Error(response.statusText);
    const fresh = await response.text();
    if (fresh !== counts.innerHTML) counts.innerHTML = fresh;
    stale.textContent = "";
  } catch {
    stale.textContent ||= "These may be out of date. Reload the page.";
  }
}

if (counts) {
  setInterval(refresh, PAUSE_MS);
  document.addEventListener("visibilitychange", refresh);
}
