// The document viewer: zoom, rotation, and marks on the pages. A place is [page, left, top, right, bottom].

const ZOOMS = [0.5, 0.75, 1, 1.25, 1.5, 2, 3];

export function view(viewer, change) {
  const step = { in: 1, out: -1 }[change] ?? 0;
  const zoom = ZOOMS[ZOOMS.indexOf(Number(viewer.dataset.zoom ?? 1)) + step];
  const turn = (Number(viewer.dataset.turn ?? 0) + (change === "turn" ? 90 : 0)) % 360;
  if (!zoom) return;
  Object.assign(viewer.dataset, { zoom, turn });
  viewer.style.setProperty("--zoom", zoom);
  viewer.style.setProperty("--turn", `${turn}deg`);
  viewer.classList.toggle("sideways", turn % 180 !== 0);
  reveal(viewer.querySelector(".mark.current"));
}

export function mark(viewer, [page, left, top, right, bottom], className = "", label = "") {
  const element = Object.assign(document.createElement("div"), { className: `mark ${className}` });
  const percent = (fraction) => `${fraction * 100}%`;
  Object.assign(element.style, {
    left: percent(left),
    top: percent(top),
    width: percent(right - left),
    height: percent(bottom - top),
  });
  element.style.setProperty("--to-margin", percent(-left / (right - left)));
  if (label) element.append(Object.assign(document.createElement("span"), { textContent: label }));
  viewer.querySelector(`[data-page="${page}"]`)?.append(element);
  return element;
}

// Scrolls the pages, and nothing else, until the mark can be seen.
export function reveal(element) {
  const pages = element?.closest(".viewer-pages");
  if (!pages) return;
  const box = element.getBoundingClientRect();
  const frame = pages.getBoundingClientRect();
  if (box.top < frame.top + 24 || box.bottom > frame.bottom - 24) {
    pages.scrollTop += box.top - frame.top - (frame.height - box.height) / 2;
  }
  if (box.left < frame.left || box.right > frame.right) {
    pages.scrollLeft += box.left - frame.left - (frame.width - box.width) / 2;
  }
}

function fitSheet(image) {
  if (!image.matches?.(".paper img") || !image.naturalWidth) return;
  image.closest(".sheet").style.setProperty("--ratio", image.naturalWidth / image.naturalHeight);
}

function showPageError(image) {
  const text = `${image.alt} cannot be shown. The original can still be downloaded.`;
  const notice = Object.assign(document.createElement("p"), { className: "empty", textContent: text });
  image.closest?.(".sheet")?.replaceWith(notice);
}

document.addEventListener("load", ({ target }) => fitSheet(target), true);
document.addEventListener("error", ({ target }) => showPageError(target), true);
for (const image of document.querySelectorAll(".paper img")) {
  if (image.complete) (image.naturalWidth ? fitSheet : showPageError)(image);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-view]");
  if (button) view(button.closest("[data-viewer]"), button.dataset.view);
});
