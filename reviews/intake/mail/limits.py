"""How much one mail or archive may cost."""

from extraction.limits import MEGABYTE, megabytes

MAX_MAIL_BYTES = 100 * MEGABYTE
MAX_EXPANDED_BYTES = 250 * MEGABYTE  # Of all the archives in one mail together.
MAX_PARTS = 200
MAX_DEPTH = 5  # Forwards, archives and PDFs within one another.
MAX_TEXT_LENGTH = 50_000

TOO_MANY_PARTS = f"It holds more than {MAX_PARTS} files."
TOO_DEEP = f"It lies more than {MAX_DEPTH} forwards, archives or PDFs deep."
EXPANDS_TOO_FAR = f"It unpacks to more than the limit of {megabytes(MAX_EXPANDED_BYTES)}."
