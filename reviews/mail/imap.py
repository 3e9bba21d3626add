"""Fetching from an IMAP folder, one message at a time. Nothing is ever deleted."""

import imaplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date

import imap_tools
from imap_tools.errors import ImapToolsError, MailboxFolderSelectError, MailboxLoginError

from reviews.mail.server import TIMEOUT_SECONDS, MailServerError, Server, explain

_FAILURES = (OSError, UnicodeError, imaplib.IMAP4.error, ImapToolsError)


class Folder:
    def __init__(self, connection: imap_tools.BaseMailBox) -> None:
        self._connection = connection
        self.uid_validity: int = connection.folder.status(options=["UIDVALIDITY"])["UIDVALIDITY"]

    def uids(self, *, after: int, since: date | None) -> list[int]:
        criteria = f"UID {after + 1}:*" + (f" {imap_tools.AND(date_gte=since)}" if since else "")
        # "n:*" always matches the last message, even when its UID is below n.
        return sorted(uid for uid in map(int, self._connection.uids(criteria, charset=None)) if uid > after)

    def fetch(self, uid: int) -> bytes | None:
        """The message exactly as the server holds it, or None if it has gone meanwhile."""
        status, parts = self._connection.client.uid("FETCH", str(uid), "(BODY.PEEK[])")
        if status != "OK":
            raise MailServerError("The server refused to hand over a message.")
        return next((part[1] for part in parts if isinstance(part, tuple)), None)

    def mark_seen(self, uid: int) -> None:
        """A courtesy to people who share the mailbox, so a read-only folder is no error."""
        self._connection.client.uid("STORE", str(uid), "+FLAGS.SILENT", r"(\Seen)")


@contextmanager
def open_folder(server: Server, name: str) -> Iterator[Folder]:
    try:
        connection = _connect(server)
        try:
            _sign_in(connection, server)
            connection.folder.set(name)
            yield Folder(connection)
        finally:
            with suppress(*_FAILURES):
                connection.logout()
            with suppress(OSError):
                connection.client.shutdown()
    except MailboxFolderSelectError as error:
        raise MailServerError(f"Signed in, but the folder “{name}” cannot be opened.") from error
    except _FAILURES as error:
        raise MailServerError(explain(error, server)) from error


def _connect(server: Server) -> imap_tools.BaseMailBox:
    if server.security == "none":
        return imap_tools.MailBoxUnencrypted(server.host, server.port, TIMEOUT_SECONDS)
    connect = imap_tools.MailBox if server.security == "tls" else imap_tools.MailBoxStartTls
    return connect(server.host, server.port, TIMEOUT_SECONDS, ssl_context=ssl.create_default_context())


def _sign_in(connection: imap_tools.BaseMailBox, server: Server) -> None:
    sign_in = connection.login if (server.username + server.password).isascii() else connection.login_utf8
    try:
        sign_in(server.username, server.password, initial_folder=None)
    except imaplib.IMAP4.abort:
        raise
    except (MailboxLoginError, imaplib.IMAP4.error) as error:
        raise MailServerError("The server refused the user name or password.") from error
