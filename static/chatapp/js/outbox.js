// Messages on their way. Each stays in the browser, even if the tab closes, until the server has stored or
// refused it. Sending one again, from any tab, is harmless: the server knows it by its client id.

import { chipFor } from "./attachments.js";
import { chat, isOpen, request } from "./socket.js";
import { inBrowser } from "./storage.js";

const element = document.getElementById("outbox");
const template = document.getElementById("unsent");
const messages = leftOver();
let sending = false;

// A key each, so that no tab writes over another's messages.
const save = (message) => inBrowser.write(`outbox:${message.client_id}`, message);
const forget = (message) => inBrowser.remove(`outbox:${message.client_id}`);

function leftOver() {
  const here = inBrowser
    .readAll("outbox:")
    .filter(({ conversation }) => conversation === chat.dataset.conversation)
    .sort((a, b) => a.at - b.at);
  // Several tabs may each have left a new chat behind. Their messages do not belong together.
  return chat.dataset.conversation ? here : here.filter(({ first }) => first === here[0].first);
}

export function post(content, choice, attached) {
  const client_id = [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");
  const message = {
    content,
    ...choice,
    attached,
    client_id,
    conversation: chat.dataset.conversation,
    first: messages[0]?.first ?? client_id,
    at: Math.max(Date.now(), (messages.at(-1)?.at ?? 0) + 1),
  };
  messages.push(message);
  save(message);
  show(message);
  flush();
}

/** Empties the outbox, and returns the messages that were in it. */
export function recall() {
  messages.forEach(forget);
  element.replaceChildren();
  return messages.splice(0);
}

function show({ content, attached = [] }) {
  const pending = template.content.cloneNode(true);
  const bubble = pending.querySelector(".bubble");
  bubble.firstChild.append(...attached.map(chipFor));
  bubble.append(content);
  bubble.classList.toggle("bare", !content);
  element.append(pending);
}

async function flush() {
  if (sending) return;
  sending = true;
  while (messages.length && isOpen()) {
    const { content, agent, model, client_id, conversation, attached = [] } = messages[0];
    const attachments = attached.map(({ id }) => id);
    const reply = await request({ type: "send", conversation_id: conversation || null, content, agent, model, client_id, attachments });
    const recalled = !messages.length;
    if (!reply || recalled) break;
    forget(messages.shift());
    element.firstElementChild.remove();
    if (reply.type === "error") announce("chat:refused", { content, attached, reason: reply.message });
    else if (!conversation) moveTo(reply.conversation_id);
  }
  sending = false;
}

/** A new chat has become a conversation. */
function moveTo(conversation) {
  for (const message of messages) save(Object.assign(message, { conversation }));
  chat.dataset.conversation = conversation;
  history.replaceState(null, "", `/c/${conversation}/`);
  announce("chat:moved");
}

function announce(name, detail) {
  chat.dispatchEvent(new CustomEvent(name, { detail }));
}

messages.forEach(show);
chat.addEventListener("chat:connected", flush);
