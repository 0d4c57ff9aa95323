// The swap styles of chatapp/rendering/swaps.py, as an htmx extension.

const styles = {
  append(target, content) {
    if (content.firstChild instanceof Text && target.lastChild instanceof Text) {
      target.lastChild.appendData(content.firstChild.data);
      content.firstChild.remove();
    }
    target.append(content);
  },
  replace: (target, content) => target.replaceWith(content),
  fill: (target, content) => target.replaceChildren(content),
  attributes(target, content) {
    for (const { name, value } of content.firstChild.attributes) target.setAttribute(name, value);
  },
};

htmx.defineExtension("swaps", {
  handleSwap(style, target, template) {
    if (!Object.hasOwn(styles, style)) return false;
    const content = document.importNode(template.content, true);
    const added = [...content.children];
    styles[style](target, content);
    return added.filter((element) => element.isConnected);
  },
});
