"""Errors that refuse a request. Each message is shown to the user as it is."""


class RefusedError(Exception):
    """The request breaks a business rule. Nothing was changed."""


class NotPermittedError(RefusedError):
    """The user lacks the role for this request."""


class StaleError(RefusedError):
    """The record has changed since the user loaded it."""


class KeyReusedError(StaleError):
    """The idempotency key was already used for a different request."""


class SecretKeyError(RefusedError):
    """A stored secret was encrypted under a different `SECRET_KEY`."""

    def __init__(self, secret_name: str) -> None:
        super().__init__(
            f"The {secret_name} cannot be decrypted, because InvoiceFlow's secret key has changed. "
            "An admin must enter it again, or set INVOICEFLOW_SECRET_KEY to the old key."
        )
