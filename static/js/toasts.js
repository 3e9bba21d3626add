// Short messages at the top of the page. A success message disappears; an error stays until dismissed.

const SUCCESS_MILLISECONDS = 4000;
const toasts = document.getElementById("toasts");

export function toast(text) {
  const banner = document.getElementById("error-toast").content.firstElementChild.cloneNode(true);
  banner.querySelector("p").textContent = text;
  // An open dialog covers the rest of the page.
  (document.querySelector("dialog[open] form") ?? toasts).prepend(banner);
}

document.addEventListener("click", ({ target }) => target.closest(".banner [data-dismiss]")?.closest(".banner").remove());

for (const banner of toasts.querySelectorAll(".success")) setTimeout(() => banner.remove(), SUCCESS_MILLISECONDS);
