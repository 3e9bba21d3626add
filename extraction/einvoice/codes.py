"""The e-invoice code lists that affect payment, and the codes' meanings in words."""

from pathlib import Path

import msgspec

from extraction.reading import PaymentMethod

DATA = Path(__file__).with_name("data")


class CodeLists(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    credit_notes: frozenset[str]
    not_payable: frozenset[str]
    payable: frozenset[str]
    corrected: frozenset[str]
    factored: frozenset[str]
    self_billed: frozenset[str]
    no_order: frozenset[str]
    no_means: frozenset[str]
    means: dict[PaymentMethod, frozenset[str]]
    meanings: dict[str, dict[str, str]]  # By list, then by code.

    @property
    def known_types(self) -> frozenset[str]:
        return self.credit_notes | self.not_payable | self.payable | self.corrected | self.factored


CODES = msgspec.toml.decode((DATA / "codes.toml").read_bytes(), type=CodeLists)
