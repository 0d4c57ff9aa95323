// Messages on their way. Each stays here, across reloads, until the server has stored or refused it.
// Sending one again is harmless: the server knows it by its client id.

import { chat, isOpen, request } from "./socket.js";
import { stored } from "./storage.js";

const element = document.getElementById("outbox");
const template = document.getElementById("unsent");
const saved = stored("sessionStorage", "outbox");
const messages = saved.read() ?? [];
let sending = false;

export function post(content, agent) {
  const random = crypto.getRandomValues(new Uint32Array(4));
  messages.push({ content, agent, client_id: [...random].map((part) => part.toString(36)).join("-") });
  saved.write(messages);
  show(messages.at(-1));
  flush();
}

function show({ content }) {
  const bubble = template.content.cloneNode(true);
  bubble.querySelector(".bubble").textContent = content;
  element.append(bubble);
}

async function flush() {
  if (sending) return;
  sending = true;
  while (messages.length && isOpen()) {
    const conversation_id = chat.dataset.conversation || null;
    const reply = await request({ type: "send", conversation_id, ...messages[0] });
    if (!reply) break;
    const { content } = messages.shift();
    element.firstElementChild.remove();
    if (reply.type === "error") announce("chat:refused", { content, reason: reply.message });
    else if (!conversation_id) moveTo(reply.conversation_id);
    saved.write(messages);
  }
  sending = false;
}

/** A new chat has become a conversation. */
function moveTo(conversation) {
  announce("chat:leaving");
  saved.write([]);
  chat.dataset.conversation = conversation;
  history.replaceState(null, "", `/c/${conversation}/`);
  announce("chat:arrived");
}

function announce(name, detail) {
  chat.dispatchEvent(new CustomEvent(name, { detail }));
}

messages.forEach(show);
chat.addEventListener("chat:connected", flush);
