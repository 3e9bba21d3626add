"""Size limits for one mail or archive."""

from extraction.limits import MEGABYTE, megabytes

MAX_MAIL_BYTES = 100 * MEGABYTE
MAX_EXPANDED_BYTES = 250 * MEGABYTE  # For all the archives in one mail together.
MAX_PARTS = 200
MAX_DEPTH = 5  # Forwards, archives and PDFs within one another.
MAX_TEXT_LENGTH = 50_000

TOO_MANY_PARTS = f"The mail or archive holds more than {MAX_PARTS} files."
TOO_DEEP = f"The file is nested more than {MAX_DEPTH} forwards, archives or PDFs deep."
EXPANDS_TOO_FAR = f"The contents unpack to more than the limit of {megabytes(MAX_EXPANDED_BYTES)}."
