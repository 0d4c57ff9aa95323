// Copying, and the Copy button of a code block.

/** It takes a promise of text too, which Safari must be handed during the click itself. */
export async function copy(source) {
  if (source.then && navigator.clipboard && window.ClipboardItem) {
    const type = "text/plain";
    return navigator.clipboard.write([new ClipboardItem({ [type]: source.then((text) => new Blob([text], { type })) })]);
  }
  const text = await source;
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // Over plain HTTP there is no clipboard API.
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill, { once: true });
  document.execCommand("copy");
}

// A page without this module, such as the console's, hides the buttons.
document.documentElement.classList.add("can-copy");

document.addEventListener("click", async ({ target }) => {
  const button = target.closest(".copy-code");
  if (!button) return;
  // With its last line break, a command pasted into a terminal would run at once.
  await copy(button.nextElementSibling.textContent.replace(/\n$/, ""));
  button.dataset.label ??= button.ariaLabel;
  button.ariaLabel = button.dataset.done;
  setTimeout(() => (button.ariaLabel = button.dataset.label), 1500);
});
