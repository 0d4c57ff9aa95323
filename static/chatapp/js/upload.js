// The console's upload: says before sending what the server would refuse whole.

import { words } from "./words.js";

const input = document.querySelector("input[data-upload-bytes]");
const MEGABYTE = 2 ** 20;
const PART_BYTES = 1024; // What a request adds to each file, at most.

function problem(files, { fileBytes, uploadBytes, uploadFiles }) {
  if (files.length > uploadFiles) return words("mostFiles", { most: uploadFiles });
  if (files.reduce((sum, file) => sum + file.size + PART_BYTES, PART_BYTES) <= uploadBytes) return "";
  const large = files.find((file) => file.size > fileBytes);
  if (large) return words("larger", { name: large.name, size: fileBytes / MEGABYTE });
  return words("mostBytes", { size: uploadBytes / MEGABYTE });
}

input?.addEventListener("change", () => {
  input.setCustomValidity(problem([...input.files], input.dataset));
  input.reportValidity();
});
