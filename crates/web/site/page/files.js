// Taking a file that is dropped on a view, or chosen in it.

import { bytes, find } from "./dom.js";

/**
 * @param {HTMLElement} root
 * @param {(file: File) => void} take
 */
export function onFile(root, take) {
  const input = find(root, ".drop input", HTMLInputElement);
  input.addEventListener("change", () => {
    if (input.files?.[0]) take(input.files[0]);
    // So that the same file can be chosen again.
    input.value = "";
  });
  root.addEventListener("dragover", () => root.classList.add("dropping"));
  root.addEventListener("dragleave", () => root.classList.remove("dropping"));
  root.addEventListener("drop", (event) => {
    root.classList.remove("dropping");
    if (event.dataTransfer?.files[0]) take(event.dataTransfer.files[0]);
  });
}

/**
 * @param {File} file
 * @param {number} most
 */
export async function contentsOf(file, most) {
  if (file.size > most)
    throw new Error(`${file.name} is ${bytes(file.size)}, and this page takes up to ${bytes(most)}`);
  return new Uint8Array(await file.arrayBuffer());
}
