"""The head of the chain as a small file, kept elsewhere so that a cut-off or rewritten tail shows."""

from dataclasses import dataclass
from typing import Annotated, Literal

import msgspec

MAX_BYTES = 4096


class NotAHeadError(ValueError):
    def __init__(self) -> None:
        super().__init__("This is not an exported head of the audit chain.")


@dataclass(frozen=True, slots=True)
class Head:
    number: Annotated[int, msgspec.Meta(ge=1, lt=2**62)]
    hash: Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{64}\Z")]
    format: Literal["invoiceflow-head-1"] = "invoiceflow-head-1"

    def as_text(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self).decode()) + "\n"

    @staticmethod
    def parse(data: bytes) -> "Head":
        if len(data) > MAX_BYTES:
            raise NotAHeadError
        try:
            return msgspec.json.decode(data, type=Head)
        except (ValueError, RecursionError):
            raise NotAHeadError from None
