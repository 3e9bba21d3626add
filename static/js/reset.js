// Posts the token that follows "#" in a reset link, and takes it out of the browser's history.
const field = document.querySelector("[name=link]");

function submitToken() {
  if (!location.hash) return;
  field.value = location.hash;
  history.replaceState(null, "", location.pathname);
  field.form.submit();
}

submitToken();
addEventListener("hashchange", submitToken);
