"""Fetches from an IMAP folder, one message at a time. Nothing is ever deleted."""

import imaplib
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from typing import IO

import imap_tools
from imap_tools.errors import ImapToolsError, MailboxFolderSelectError, MailboxLoginError
from imap_tools.utils import encode_folder

from extraction.limits import MEGABYTE
from reviews.core.mail_server import TIMEOUT_SECONDS, MailLogin, MailServerError, describe_connection_error

CHUNK_BYTES = 8 * MEGABYTE
_FAILURES = (OSError, UnicodeError, imaplib.IMAP4.error, ImapToolsError)


class ImapFolder:
    def __init__(self, connection: imap_tools.BaseMailBox) -> None:
        self._connection = connection
        self.uid_validity: int = connection.folder.status(options=["UIDVALIDITY"])["UIDVALIDITY"]

    def uids(self, *, after: int, since: date | None) -> list[int]:
        criteria = f"UID {after + 1}:*" + (f" {imap_tools.AND(date_gte=since)}" if since else "")
        # "n:*" always matches the last message, even when its UID is below n.
        return sorted(uid for uid in map(int, self._connection.uids(criteria, charset=None)) if uid > after)

    def fetch(self, uid: int, file: IO[bytes]) -> bool:
        """Write the message exactly as the server holds it, in chunks. False if it no longer exists."""
        while True:
            chunk = self._literal(uid, f"BODY.PEEK[]<{file.tell()}.{CHUNK_BYTES}>")
            if chunk is None and str(uid) not in self._connection.uids(f"UID {uid}", charset=None):
                return False
            if chunk is None and not file.tell():
                raise MailServerError("The server lists a message but does not send it.")
            file.write(chunk or b"")
            if len(chunk or b"") != CHUNK_BYTES:
                return True

    def headers(self, uid: int) -> bytes:
        return self._literal(uid, "BODY.PEEK[HEADER]") or b""

    def mark_read_and_move(self, uid: int, *, move_to: str) -> None:
        """This only helps people who share the mailbox, so a refusal is not an error."""
        self._connection.client.uid("STORE", str(uid), "+FLAGS.SILENT", r"(\Seen)")
        if move_to:  # Not the library's `move`, which falls back on copying and deleting.
            self._connection.client.uid("MOVE", str(uid), encode_folder(move_to).decode())

    def check_can_move_to(self, name: str) -> None:
        if b"MOVE" not in b" ".join(self._connection.client.capability()[1]).upper().split():
            raise MailServerError("This server cannot move mail in one safe step. Leave “Move to” empty.")
        if not self._connection.folder.exists(name):
            raise MailServerError(f"Signed in, but there is no folder “{name}” to move mail to.")

    def _literal(self, uid: int, section: str) -> bytes | None:
        status, parts = self._connection.client.uid("FETCH", str(uid), f"({section})")
        if status != "OK":
            raise MailServerError("The server refused to send a message.")
        return next((part[1] for part in parts if isinstance(part, tuple)), None)


@contextmanager
def open_folder(server: MailLogin, name: str) -> Iterator[ImapFolder]:
    try:
        connection = _connect(server)
        try:
            _sign_in(connection, server)
            connection.folder.set(name)
            yield ImapFolder(connection)
        finally:
            with suppress(*_FAILURES):
                connection.logout()
            with suppress(OSError):
                connection.client.shutdown()
    except MailboxFolderSelectError as error:
        raise MailServerError(f"Signed in, but the folder “{name}” cannot be opened.") from error
    except _FAILURES as error:
        raise MailServerError(describe_connection_error(error, server)) from error


def _connect(server: MailLogin) -> imap_tools.BaseMailBox:
    if server.security == "none":
        return imap_tools.MailBoxUnencrypted(server.host, server.port, TIMEOUT_SECONDS)
    connect = imap_tools.MailBox if server.security == "tls" else imap_tools.MailBoxStartTls
    return connect(server.host, server.port, TIMEOUT_SECONDS, ssl_context=ssl.create_default_context())


def _sign_in(connection: imap_tools.BaseMailBox, server: MailLogin) -> None:
    sign_in = connection.login if (server.username + server.password).isascii() else connection.login_utf8
    try:
        if server.access_token:
            # A refusal comes as a second challenge, which must be answered with nothing.
            replies = iter([f"user={server.username}\1auth=Bearer {server.access_token}\1\1".encode()])
            connection.client.authenticate("XOAUTH2", lambda challenge: next(replies, b""))
        else:
            sign_in(server.username, server.password, initial_folder=None)
    except imaplib.IMAP4.abort:
        raise
    except (MailboxLoginError, imaplib.IMAP4.error) as error:
        secret = "access token" if server.access_token else "password"
        raise MailServerError(f"The server refused the user name or {secret}.") from error
