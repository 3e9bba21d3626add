"""A finding is one reason why an invoice needs a person."""

from dataclasses import dataclass
from enum import StrEnum


class Code(StrEnum):
    LOW_CONFIDENCE = "low_confidence"
    MISSING_FIELD = "missing_field"
    MISSING_PO = "missing_po"
    UNKNOWN_SUPPLIER = "unknown_supplier"
    TOTALS_MISMATCH = "totals_mismatch"
    POSSIBLE_DUPLICATE = "possible_duplicate"
    XML_DIFFERS_FROM_PAGE = "xml_differs_from_page"
    SEVERAL_INVOICES = "several_invoices"


@dataclass(frozen=True, slots=True)
class Finding:
    code: Code
    message: str
    field: str = ""
