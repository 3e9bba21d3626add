"""The data folder: where it is, and setting it up on first use."""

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
_OURS = ("files", "inbox", "broker", "db.sqlite3*", "secret_key", ".*.lock")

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
    """Create the folder, readable by its owner only, and its secret."""
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    _make_private()
    with exclusive("setup"):
        for name in ("files", "inbox", "broker"):
            (folder() / name).mkdir(mode=0o700, exist_ok=True)
        if not os.environ.get("DATABASE_URL") and not (folder() / "db.sqlite3").exists():
            (folder() / "db.sqlite3").touch(mode=0o600)
        if not secret_key():
            keep_secret_key(secrets.token_urlsafe(50))


def keep_secret_key(key: str) -> None:
    draft = folder() / "secret_key.new"
    draft.touch(mode=0o600)
    draft.write_text(key)
    draft.replace(folder() / "secret_key")


def keep_new_files_private() -> None:
    """For this process and its children, whichever library makes the file."""
    os.umask(0o077)


def _make_private() -> None:
    found = folder().stat()
    if found.st_uid != os.geteuid():  # Even for root, whose files the owner could not read afterwards.
        raise PermissionError(errno.EPERM, f"it belongs to user {found.st_uid}, so run this as that user")
    if found.st_mode & stat.S_ISVTX:
        raise PermissionError(errno.EPERM, "it is shared by all users, so name a folder inside it")
    for path in (folder(), *(path for pattern in _OURS for path in folder().glob(pattern))):
        with suppress(FileNotFoundError):  # SQLite's WAL comes and goes.
            _close_to_others(path)


def _close_to_others(path: Path) -> None:
    mode = path.lstat().st_mode
    if mode & 0o077 and not stat.S_ISLNK(mode):
        try:
            path.chmod(mode & 0o700)
        except PermissionError:  # Such as a container's mount.
            problem = f"{path.name} is open to others, and this user cannot close it"
            hint = "; mount it elsewhere, and set INVOICEFLOW_INBOX" if path.name == "inbox" else ""
            raise PermissionError(errno.EPERM, problem + hint) from None


@contextmanager
def exclusive(name: str, *, wait: bool = True) -> Iterator[None]:
    """Keep other processes out of the named job. Without `wait`, raise `BlockingIOError` if one is in it."""
    with (folder() / f".{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
