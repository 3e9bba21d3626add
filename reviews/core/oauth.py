"""Connection options and error wording for every Authlib client."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from authlib.common.errors import AuthlibBaseError
from joserfc.errors import JoseError

from reviews.core.mail_server import is_loopback


def session_options(url: str, *, timeout: int) -> dict[str, Any]:
    """Keyword arguments for an Authlib session with the server at `url`."""
    return {
        "code_challenge_method": "S256",
        "default_timeout": timeout,
        "max_redirects": 0,  # A redirect could take the client secret to another host.
        "trust_env": not is_loopback(urlsplit(url).hostname or ""),
        "verify": os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR") or True,
        "leeway": 0,  # By default Authlib takes a token that lasts a minute as expired.
    }


@contextmanager
def translate_errors(make_error: Callable[[str, str], Exception]) -> Iterator[None]:
    """Raise `make_error(problem, code)` for any failure. `problem` completes "The server ...".

    Only the OAuth error code is passed on, since the rest of a reply could quote a secret.
    """
    try:
        yield
    except AuthlibBaseError as error:
        code = str(error.error) if re.fullmatch(r"[a-z_]{1,40}", str(error.error)) else "no reason given"
        is_bad_token = isinstance(error.__cause__, JoseError)
        problem = "gave a token that is not valid" if is_bad_token else "answered with an error"
        raise make_error(f"{problem} ({code})", code) from None
    except (ValueError, TypeError, LookupError, AttributeError):  # Authlib assumes well-formed replies.
        raise make_error("gave an answer that was not understood", "") from None
    except OSError as error:
        problem = "cannot be reached"
        if (response := getattr(error, "response", None)) is not None:
            problem = f"answered with an error ({response.status_code})"
        elif "CERTIFICATE_VERIFY_FAILED" in str(error):
            problem = "has an untrusted certificate"
        raise make_error(problem, "") from None
