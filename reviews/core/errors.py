"""The ways in which a request is refused. Each message is a sentence for the person who asked."""


class RefusedError(Exception):
    """The request breaks a rule, and nothing was changed."""


class NotPermittedError(RefusedError):
    """This person may not do it."""


class StaleError(RefusedError):
    """The invoice has moved on since the person saw it."""


class KeyReusedError(StaleError):
    """The request's key has been used for something else."""
