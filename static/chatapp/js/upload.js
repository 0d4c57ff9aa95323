// The console's upload: says before sending what the server would refuse whole.

const input = document.querySelector("input[data-upload-bytes]");
const megabytes = (bytes) => `${bytes / 2 ** 20} MB`;
const PART_BYTES = 1024; // What a request adds to each file, at most.

function problem(files, { fileBytes, uploadBytes, uploadFiles }) {
  if (files.length > uploadFiles) return `Choose up to ${uploadFiles} files at a time.`;
  if (files.reduce((sum, file) => sum + file.size + PART_BYTES, PART_BYTES) <= uploadBytes) return "";
  const large = files.find((file) => file.size > fileBytes);
  return large ? `${large.name} is larger than ${megabytes(fileBytes)}.` : `Choose up to ${megabytes(uploadBytes)} at a time.`;
}

input?.addEventListener("change", () => {
  input.setCustomValidity(problem([...input.files], input.dataset));
  input.reportValidity();
});
