"""The audit checkpoint: a file with the latest event's hash, kept elsewhere to detect a rewritten trail."""

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

MAX_BYTES = 4096


class InvalidCheckpointError(ValueError):
    def __init__(self) -> None:
        super().__init__("This is not an audit checkpoint.")


@dataclass(frozen=True, slots=True)
class Checkpoint:
    number: Annotated[int, msgspec.Meta(ge=1, lt=2**62)]
    hash: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]
    format: Literal["invoiceflow-head-1"] = "invoiceflow-head-1"

    def as_text(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self).decode()) + "\n"

    @staticmethod
    def parse(data: bytes) -> "Checkpoint":
        if len(data) > MAX_BYTES:
            raise InvalidCheckpointError
        try:
            return msgspec.json.decode(data, type=Checkpoint)
        except (ValueError, RecursionError):
            raise InvalidCheckpointError from None
