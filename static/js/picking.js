// Lets the reviewer pick words from the page images, by clicking or dragging.

import { mark } from "./viewer.js";

const CLICK_TOLERANCE = 0.004; // How far from a word a click still counts, as a fraction of the page.

const overlaps = ([left, top, right, bottom], box) =>
  left <= box[2] && right >= box[0] && top <= box[3] && bottom >= box[1];

const around = (x, y) => [x - CLICK_TOLERANCE, y - CLICK_TOLERANCE, x + CLICK_TOLERANCE, y + CLICK_TOLERANCE];

function bounds(boxes) {
  const edge = (index, pick) => pick(...boxes.map((box) => box[index]));
  return [edge(0, Math.min), edge(1, Math.min), edge(2, Math.max), edge(3, Math.max)];
}

// Row by row, and from left to right within a row.
function inReadingOrder(words) {
  const middle = ({ box }) => (box[1] + box[3]) / 2;
  return words.toSorted((a, b) => {
    const isSameRow = middle(a) > b.box[1] && middle(a) < b.box[3];
    return isSameRow ? a.box[0] - b.box[0] : middle(a) - middle(b);
  });
}

// Calls `onPick(text, place, isClick)` for what is picked, and `onPoint(place)` as the pointer moves.
export async function enablePicking(viewer, { onPick, onPoint }) {
  const response = await fetch(viewer.dataset.words);
  if (!response.ok) return;
  const pages = await response.json();
  let start = null;
  let marks = [];

  // Offsets are relative to the paper even when it is rotated.
  const position = ({ target, offsetX, offsetY }) => [offsetX / target.offsetWidth, offsetY / target.offsetHeight];

  function highlightWords(event) {
    const page = Number(event.target.dataset.page);
    const here = position(event);
    const band = bounds([[...here, ...here], [...(start ?? here), ...(start ?? here)]]);
    const isClick = band[2] - band[0] < CLICK_TOLERANCE && band[3] - band[1] < CLICK_TOLERANCE;
    const all = (pages[page] ?? []).map(([text, ...box]) => ({ text, box }));
    let words = all.filter(({ box }) => overlaps(band, box));
    if (isClick) words = (words.length ? words : all.filter(({ box }) => overlaps(around(...here), box))).slice(0, 1);
    clearMarks();
    marks = words.map(({ box }) => mark(viewer, [page, ...box], "word"));
    if (!isClick) marks.push(mark(viewer, [page, ...band], "band"));
    return { page, here, words, isClick };
  }

  function clearMarks() {
    for (const element of marks.splice(0)) element.remove();
  }

  for (const paper of viewer.querySelectorAll(".paper")) {
    const listen = (type, handle) => paper.addEventListener(type, (event) => event.target === paper && handle(event));
    listen("mousedown", (event) => event.preventDefault()); // The field keeps the focus.
    listen("pointerdown", (event) => {
      if (event.button !== 0) return;
      start = position(event);
      paper.setPointerCapture(event.pointerId);
    });
    listen("pointermove", (event) => {
      const { page, here } = highlightWords(event);
      if (!start) onPoint([page, ...around(...here)]);
    });
    listen("pointerup", (event) => {
      if (!start) return;
      const { page, words, isClick } = highlightWords(event);
      start = null;
      clearMarks();
      if (!words.length) return;
      const text = inReadingOrder(words).map((word) => word.text);
      onPick(text.join(" "), [page, ...bounds(words.map((word) => word.box))], isClick);
    });
    for (const type of ["pointercancel", "pointerleave"]) {
      listen(type, () => {
        start = null;
        clearMarks();
      });
    }
  }
  viewer.dataset.ready = "";
}

export const touches = (place, other) => place[0] === other[0] && overlaps(place.slice(1), other.slice(1));
