// The page's line to the server. htmx applies the HTML frames; this keeps the line alive and pairs replies.

const PING_MS = 20_000;
const PATIENCE_MS = 8_000;
const QUIET_OUTAGE_MS = 1_500;

export const chat = document.getElementById("chat");
const offline = document.getElementById("offline");
const awaited = new Map();
let socket, reconnect, retryTimer, silenceTimer, outageTimer;
let failures = 0;
let lastId = 0;

export const isOpen = () => socket?.readyState === WebSocket.OPEN;
export const isDeleted = () => "deleted" in chat.dataset;

/** Resolves to the server's `ok` or `error`, or to null if the line is down or drops first. */
export function request(frame) {
  if (!isOpen()) return Promise.resolve(null);
  socket.send(JSON.stringify({ ...frame, id: ++lastId }));
  return new Promise((resolve) => awaited.set(lastId, resolve));
}

// htmx reconnects only after some close codes, and waits up to a minute, so the closing is ours to handle.
htmx.createWebSocket = (url) => {
  socket = new WebSocket(url);
  Object.defineProperty(socket, "onclose", { set() {} });
  socket.addEventListener("close", ({ target }) => target === socket && lost());
  return socket;
};

function lost() {
  const dead = socket;
  socket = null;
  dead?.close();
  clearTimeout(silenceTimer);
  silenceTimer = null;
  for (const resolve of awaited.values()) resolve(null);
  awaited.clear();
  outageTimer ??= setTimeout(() => (offline.hidden = false), QUIET_OUTAGE_MS);
  clearTimeout(retryTimer);
  retryTimer = setTimeout(connect, Math.min(200 * 2 ** failures++, 3000) * (0.5 + Math.random() / 2));
}

function connect() {
  clearTimeout(retryTimer);
  if (socket) return;
  if (reconnect) reconnect();
  else {
    // htmx hands out its `reconnect` only once a socket has opened. Until then, have it start over.
    chat.dataset.tries = failures;
    htmx.process(chat);
  }
}

/** After sleep or a change of network, a line can look open and be dead. */
function probe() {
  if (!socket) return connect();
  // A long message may take longer than that to go out.
  if (socket.bufferedAmount) return;
  silenceTimer ??= setTimeout(lost, PATIENCE_MS);
  request({ type: "ping" });
}

function heard() {
  clearTimeout(silenceTimer);
  silenceTimer = null;
}

async function resume() {
  const { conversation, seq } = chat.dataset;
  if (conversation) {
    const reply = await request({ type: "subscribe", conversation_id: conversation, after: Number(seq) });
    if (reply?.code === "not_found") return deleted();
    if (reply?.code === "invalid") return location.reload();
    if (reply?.type === "error") return lost();
  }
  chat.dispatchEvent(new Event("chat:connected"));
}

function deleted() {
  if (isDeleted()) return;
  chat.dataset.deleted = "";
  // It would go on asking about the conversation.
  document.getElementById("model").remove();
  document.getElementById("deleted").hidden = false;
  chat.dispatchEvent(new Event("chat:deleted"));
}

chat.addEventListener("htmx:wsOpen", ({ detail }) => {
  reconnect = detail.socketWrapper.reconnect;
  heard();
  clearTimeout(outageTimer);
  outageTimer = null;
  offline.hidden = true;
  resume();
});

chat.addEventListener("htmx:wsBeforeMessage", (event) => {
  heard();
  if (!event.detail.message.startsWith("{")) {
    failures = 0;
    return;
  }
  event.preventDefault();
  const frame = JSON.parse(event.detail.message);
  if (frame.code === "unauthorized") return location.reload();
  if (frame.type === "conversation_deleted") return deleted();
  if (frame.type === "ok") failures = 0;
  awaited.get(frame.id)?.(frame);
  awaited.delete(frame.id);
});

setInterval(probe, PING_MS);
addEventListener("online", probe);
document.addEventListener("visibilitychange", () => document.hidden || probe());
