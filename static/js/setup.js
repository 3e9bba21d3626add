// Offers the browser's time zone on the first-run page.

const zones = document.querySelector("[data-untouched] [name=time_zone]");
const here = Intl.DateTimeFormat().resolvedOptions().timeZone;

if (zones && [...zones.options].some((option) => option.value === here)) zones.value = here;
