// Sends the review form to the server as it is typed, so that validation exists only on the server.

import { csrfToken } from "./csrf.js";

const PAUSE_MILLISECONDS = 200;
const PRESENCE_MILLISECONDS = 45_000; // Each check also marks the invoice as open.

// Returns `check`, which resolves once the notes under the fields are up to date, and `checkSoon`.
export function liveChecks(currentForm, onChecked) {
  let timer;
  let latest;

  async function fetchNotes(form) {
    const body = new URLSearchParams(new FormData(form));
    body.set("csrfmiddlewaretoken", csrfToken());
    const response = await fetch(form.dataset.check, { method: "POST", body, headers: { "HX-Request": "true" } });
    return response.ok ? new DOMParser().parseFromString(await response.text(), "text/html") : null;
  }

  async function check() {
    clearTimeout(timer);
    const form = currentForm();
    // Submitting checks everything again and reports any failure, so a lost check needs no message.
    const request = (latest = fetchNotes(form).catch(() => null));
    const answer = await request;
    if (!answer || request !== latest || !form.isConnected) return;
    for (const notes of form.querySelectorAll("[data-notes]")) updateNotes(notes, answer.getElementById(notes.id));
    onChecked();
  }

  function checkSoon() {
    clearTimeout(timer);
    latest = null; // A response still in flight is for older values.
    timer = setTimeout(check, PAUSE_MILLISECONDS);
  }

  setInterval(() => document.hidden || check(), PRESENCE_MILLISECONDS);
  return { check, checkSoon };
}

// Replaces the notes only if their text changed, and keeps what the reviewer ticked or typed in them.
function updateNotes(notes, fresh) {
  notes.dataset.tidy = fresh.dataset.tidy ?? "";
  if (notes.textContent === fresh.textContent) return;
  const idOf = (input) => (input.type === "radio" ? `${input.name}=${input.value}` : input.name);
  const focused = document.activeElement;
  const before = new Map([...notes.querySelectorAll("input")].map((input) => [idOf(input), input]));
  notes.replaceChildren(...fresh.childNodes);
  for (const input of notes.querySelectorAll("input")) {
    const kept = before.get(idOf(input));
    kept?.toggleAttribute("data-default", input.hasAttribute("data-default"));
    if (kept) input.replaceWith(kept);
    if (kept === focused) kept.focus();
  }
}
