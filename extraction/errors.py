"""The reader's exceptions. Messages are plain sentences that never quote the document."""

__all__ = ["DocumentError", "EncryptedError", "NeedsOcrError", "ReaderError", "TooLargeError"]


class DocumentError(Exception):
    """The file itself is at fault, so reading it again would change nothing."""

    reason = "unreadable"


class EncryptedError(DocumentError):
    reason = "encrypted"


class TooLargeError(DocumentError):
    reason = "too_large"


class NeedsOcrError(Exception):
    """The file has a scanned page, and the limits allow none. A reader with other limits can read it."""

    reason = "needs_ocr"


class ReaderError(Exception):
    """The reader ran out of time or stopped; another attempt may succeed."""
