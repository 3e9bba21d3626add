"""Locates the data folder, and creates it on first use."""

import errno
import fcntl
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_INSTALLED = (_PACKAGE / "templates").is_dir()  # A wheel carries its assets inside the package.
_PRIVATE_ENTRIES = ("files", "inbox", "broker", "db.sqlite3*", "secret_key", ".*.lock")

ASSETS = _PACKAGE if _INSTALLED else _PACKAGE.parent


def folder() -> Path:
    default = Path.home() / ".invoiceflow" if _INSTALLED else _PACKAGE.parent / "data"
    return Path(os.environ.get("INVOICEFLOW_HOME") or default).expanduser().resolve()


def secret_key() -> str:
    """The configured or generated secret; empty until the folder is prepared."""
    if configured := os.environ.get("INVOICEFLOW_SECRET_KEY"):
        return configured
    path = folder() / "secret_key"
    return path.read_text().strip() if path.exists() else ""


def prepare() -> None:
    """Create the folder, readable by its owner only, and the secret key."""
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    _make_private()
    with file_lock("setup"):
        for name in ("files", "inbox", "broker"):
            (folder() / name).mkdir(mode=0o700, exist_ok=True)
        if not os.environ.get("DATABASE_URL") and not (folder() / "db.sqlite3").exists():
            (folder() / "db.sqlite3").touch(mode=0o600)
        if not secret_key():
            save_secret_key(secrets.token_urlsafe(50))


def save_secret_key(key: str) -> None:
    draft = folder() / "secret_key.new"
    draft.touch(mode=0o600)
    draft.write_text(key)
    draft.replace(folder() / "secret_key")


def _make_private() -> None:
    status = folder().stat()
    if status.st_uid != os.geteuid():  # Even for root, whose files the owner could not read afterwards.
        raise PermissionError(errno.EPERM, f"it belongs to user {status.st_uid}, so run this as that user")
    if status.st_mode & stat.S_ISVTX:
        raise PermissionError(errno.EPERM, "it is shared by all users, so name a folder inside it")
    for path in (folder(), *(path for pattern in _PRIVATE_ENTRIES for path in folder().glob(pattern))):
        with suppress(FileNotFoundError):  # SQLite's WAL comes and goes.
            _restrict_to_owner(path)


def _restrict_to_owner(path: Path) -> None:
    mode = path.lstat().st_mode
    if mode & 0o077 and not stat.S_ISLNK(mode):
        try:
            path.chmod(mode & 0o700)
        except PermissionError:  # Such as a container's mount.
            problem = f"{path.name} is open to others, and this user cannot close it"
            hint = "; mount it elsewhere, and set INVOICEFLOW_INBOX" if path.name == "inbox" else ""
            raise PermissionError(errno.EPERM, problem + hint) from None


@contextmanager
def file_lock(name: str, *, wait: bool = True) -> Iterator[None]:
    """A named lock between processes. Without `wait`, raise `BlockingIOError` if another one holds it."""
    with (folder() / f".{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
