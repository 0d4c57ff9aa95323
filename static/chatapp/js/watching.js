// Staff follow a transcript in the console. The server sends the chat page's partials, without its controls.

import { apply } from "./swaps.js";

const PING_MS = 20_000;
const NEAR_PX = 100;
const chat = document.getElementById("chat");
const state = document.getElementById("following");
let failures = 0;

function show(html) {
  const { bottom, top } = state.getBoundingClientRect();
  const atTheEnd = top > 0 && bottom < innerHeight + NEAR_PX;
  const folds = [...chat.querySelectorAll("details[id]")].map(({ id, open }) => [id, open]);
  const holder = document.createElement("template");
  holder.innerHTML = html;
  [...holder.content.children].forEach(apply);
  for (const [id, open] of folds) document.getElementById(id)?.toggleAttribute("open", open);
  if (atTheEnd) state.scrollIntoView({ block: "nearest" });
}

function connect() {
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/console/`);
  const send = (frame) => socket.send(JSON.stringify(frame));
  let pings, ended;
  const end = (why) => {
    ended = true;
    state.textContent = why;
    socket.close();
  };
  socket.onopen = () => {
    send({ type: "watch", ticket: chat.dataset.ticket, after: Number(chat.dataset.seq) });
    pings = setInterval(send, PING_MS, { type: "ping" });
  };
  socket.onmessage = ({ data }) => {
    if (!data.startsWith("{")) return show(data);
    const { type, code, message } = JSON.parse(data);
    if (type === "conversation_deleted") end(state.dataset.deleted);
    else if (code === "unauthorized" || code === "forbidden") end(`${state.dataset.refused} ${message}`);
    else if (type === "error") socket.close();
    else if (!("live" in state.dataset)) {
      failures = 0;
      state.dataset.live = "";
      state.textContent = state.dataset.following;
    }
  };
  socket.onclose = () => {
    clearInterval(pings);
    delete state.dataset.live;
    if (ended) return;
    state.textContent = state.dataset.reconnecting;
    setTimeout(connect, Math.min(500 * 2 ** failures++, 10_000));
  };
}

// A message that the address names may be folded away, as a call is.
const wanted = document.getElementById(location.hash.slice(1));
if (wanted) {
  for (let fold = wanted.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  wanted.scrollIntoView({ block: "center" });
}

if (state) connect();
