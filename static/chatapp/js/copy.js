// The console's buttons that copy the text beside them.

for (const button of document.querySelectorAll(".copyable button")) {
  button.addEventListener("click", async () => {
    const text = button.previousElementSibling;
    getSelection().selectAllChildren(text);
    // Over plain HTTP there is no clipboard API.
    if (navigator.clipboard) await navigator.clipboard.writeText(text.textContent);
    else if (!document.execCommand("copy")) return;
    button.textContent = "Copied";
  });
}
