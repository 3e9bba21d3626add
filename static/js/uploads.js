// Dropping files on any page uploads them.

import { toast } from "./toasts.js";

const MAX_FILES = 100; // Django's DATA_UPLOAD_MAX_NUMBER_FILES.
const drop = document.getElementById("drop");

const hasFiles = (event) => drop && event.dataTransfer.types.includes("Files");

document.addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});

document.addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) document.body.classList.remove("dragging");
});

document.addEventListener("drop", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  drop.elements.files.files = event.dataTransfer.files;
  drop.requestSubmit();
});

// The server refuses these too, but only after the whole upload.
document.addEventListener("submit", (event) => {
  const maxBytes = Number(event.target.dataset.maxBytes);
  if (!maxBytes) return;
  const files = [...event.target.elements.files.files];
  if (files.length > MAX_FILES || files.reduce((sum, file) => sum + file.size, 0) > maxBytes) {
    event.preventDefault();
    toast(`Upload at most ${MAX_FILES} files and ${maxBytes / 2 ** 20} MB at a time.`);
  }
});
