"""What opening a mail or an archive gives, whatever its format."""

from dataclasses import dataclass, field
from email.message import Message

DAMAGED = "It is damaged and cannot be opened."
ENCRYPTED = "It is encrypted. Ask the sender for a copy that is not."


class CannotOpenError(Exception):
    """Its message is a plain sentence that never quotes the file."""


@dataclass(frozen=True, slots=True)
class AttachedFile:
    name: str
    data: bytes = field(default=b"", repr=False)
    declared_type: str = ""
    embedded: bool = False  # Drawn within the mail's text, as logos are.
    contents: "ContainerContents | None" = None  # Of a message that Outlook stores with no bytes of its own.
    problem: str = ""  # Why its bytes could not be had.


@dataclass(frozen=True, slots=True)
class ContainerContents:
    enclosures: tuple[AttachedFile, ...] = ()
    sender: str = ""
    subject: str = ""
    text: str = ""
    headers: Message = field(default_factory=Message)
