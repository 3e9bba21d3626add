"""The contents of a mail or an archive, independent of its format."""

from dataclasses import dataclass, field
from email.message import Message

DAMAGED = "The file is damaged and cannot be opened."
ENCRYPTED = "The file is encrypted. Ask the sender for an unencrypted copy."


class CannotOpenError(Exception):
    """The message is shown to users, and never quotes the file."""


@dataclass(frozen=True, slots=True)
class AttachedFile:
    name: str
    data: bytes = field(default=b"", repr=False)
    declared_type: str = ""
    embedded: bool = False  # Shown inline in the mail's text, as logos are.
    contents: "ContainerContents | None" = None  # For an attached Outlook message, which has no bytes.
    problem: str = ""  # Why the data could not be extracted.


@dataclass(frozen=True, slots=True)
class ContainerContents:
    files: tuple[AttachedFile, ...] = ()
    sender: str = ""
    subject: str = ""
    text: str = ""
    headers: Message = field(default_factory=Message)
