"""Sending one mail, while knowing whether a failure came before or after it could have left."""

import re
import smtplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.message import EmailMessage
from email.utils import formatdate
from functools import cache

from reviews.mail.server import TIMEOUT_SECONDS, MailServerError, Server, explain


class RefusedMailError(MailServerError):
    """The server said no for good."""


class MaybeSentError(MailServerError):
    """The connection broke while the mail was being handed over."""


def compose(
    *,
    sender: str,
    recipient: str,
    subject: str,
    body: str,
    key: str,
    by_hand: bool = False,
    answers: str = "",
) -> EmailMessage:
    """`answers` is the Message-ID of the mail that this one replies to."""
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, recipient, subject
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = f"<{key}@{sender.rpartition('@')[2]}>"
    if not by_hand:
        message["Auto-Submitted"] = "auto-generated"
    if re.fullmatch(r"<[\w.$%+#/=-]+@[\w.-]+>", answers, re.ASCII):
        message["In-Reply-To"] = message["References"] = answers
    message.set_content(body)
    return message


def send(server: Server, message: EmailMessage) -> None:
    """A plain `MailServerError` means that nothing was sent and that another attempt may work."""
    with connect(server) as connection:
        try:
            connection.send_message(message)
        except smtplib.SMTPRecipientsRefused as error:
            raise _refusal(min(code for code, _ in error.recipients.values())) from error
        except smtplib.SMTPResponseException as error:
            raise _refusal(error.smtp_code) from error
        except smtplib.SMTPNotSupportedError as error:
            raise RefusedMailError("The server cannot deliver to this address.") from error
        except OSError as error:
            raise MaybeSentError(explain(error, server)) from error


@contextmanager
def connect(server: Server) -> Iterator[smtplib.SMTP]:
    if not (server.username + server.password).isascii():  # smtplib signs in with ASCII only.
        raise MailServerError("A user name or password for sending mail must be in plain ASCII.")
    connection: smtplib.SMTP | None = None
    try:
        context = _tls_context(ssl.get_default_verify_paths())
        if server.security == "tls":
            connection = smtplib.SMTP_SSL(server.host, server.port, timeout=TIMEOUT_SECONDS, context=context)
        else:
            connection = smtplib.SMTP(server.host, server.port, timeout=TIMEOUT_SECONDS)
        if server.security == "starttls":
            connection.starttls(context=context)
        if server.username:
            connection.login(server.username, server.password)
        yield connection
    except smtplib.SMTPAuthenticationError as error:
        raise MailServerError("The server refused the user name or password.") from error
    except smtplib.SMTPNotSupportedError as error:
        raise MailServerError("The server does not offer this encryption or sign-in.") from error
    except (OSError, UnicodeError) as error:
        raise MailServerError(explain(error, server)) from error
    finally:
        if connection:
            with suppress(OSError):
                connection.quit()
            connection.close()


@cache
def _tls_context(trusted: ssl.DefaultVerifyPaths) -> ssl.SSLContext:
    """Loading the trusted certificates costs several times what sending a mail does."""
    return ssl.create_default_context()


def _refusal(code: int) -> MailServerError:
    error = RefusedMailError if code >= 500 else MailServerError
    return error(f"The server refused the mail with code {code}.")
