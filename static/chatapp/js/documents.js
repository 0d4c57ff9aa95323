// The Documents page. The server draws it; these modules only open dialogs and send files.

import "./csrf.js";
import "./dialogs.js";
import "./drawer.js";
import "./finding.js";
import "./sidebar.js";
import "./toast.js";
import "./uploader.js";
import "./focus.js";
import "./shortcuts.js";

// A collection's name cannot hold a space, and people type one.
document.addEventListener("input", ({ target, isComposing }) => {
  if (isComposing || !target.matches("[data-slug]")) return;
  const caret = target.selectionStart;
  target.value = target.value.replaceAll(/\s/g, "-");
  target.setSelectionRange(caret, caret);
});
