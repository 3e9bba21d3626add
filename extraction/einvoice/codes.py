"""The parts of the standard code lists that decide something, or that a person would not know by sight."""

from pathlib import Path

import msgspec

DATA = Path(__file__).with_name("data")


class Codes(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    credit_notes: frozenset[str]
    not_payable: frozenset[str]
    no_order: frozenset[str]
    meanings: dict[str, dict[str, str]]  # By list, then by code.


CODES = msgspec.toml.decode((DATA / "codes.toml").read_bytes(), type=Codes)
