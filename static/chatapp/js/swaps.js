// An htmx extension that applies the partials of chatapp/rendering/swaps.py.

const swaps = {
  append(target, content, { depth = 0, closest }) {
    if (closest) target = target.closest(closest);
    for (let level = 0; level < Number(depth); level++) target = target.lastElementChild;
    if (content.firstChild instanceof Text && target.lastChild instanceof Text) {
      // Unlike setting the text, this leaves a selection where it is.
      target.lastChild.appendData(content.firstChild.data);
      content.firstChild.remove();
    }
    target.append(content);
  },

  erase(target, _content, { count }) {
    let left = Number(count);
    while (left > 0 && target.lastChild) {
      let last = target;
      while (last.lastChild) last = last.lastChild;
      const size = last instanceof Text ? last.length : 1;
      if (size > left) last.deleteData(size - left, left);
      else last.remove();
      left -= size;
    }
  },

  after: (target, content) => target.after(content),

  replace: (target, content) => target.replaceWith(content),

  fill: (target, content) => target.replaceChildren(content),

  attributes(target, content) {
    for (const { name, value } of content.firstChild.attributes) target.setAttribute(name, value);
  },
};

export function apply(partial) {
  const target = document.getElementById(partial.dataset.id);
  if (!target) return;
  const content = document.importNode(partial.content, true);
  const added = [...content.children];
  swaps[partial.dataset.swap](target, content, partial.dataset);
  for (const element of added.filter(({ isConnected }) => isConnected)) {
    htmx.process(element);
    htmx.trigger(element, "htmx:load");
  }
}

htmx.defineExtension("swaps", {
  onEvent(name, { detail }) {
    if (name === "htmx:oobBeforeSwap" && detail.fragment.dataset?.swap) apply(detail.fragment);
  },
});
