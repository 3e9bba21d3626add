"""Parses the text of a Swiss QR-bill (SIX guidelines, version 2) or an EPC code (EPC069-12)."""

import re
from contextlib import suppress
from datetime import date, timedelta
from decimal import Decimal

from stdnum import iban

from extraction.document import Box, PaymentCode

_AMOUNT = re.compile(r"[0-9]{1,12}(\.[0-9]{1,2})?")
_EPC_ENCODINGS = {
    b"2": "iso8859-1",
    b"3": "iso8859-2",
    b"4": "iso8859-4",
    b"5": "iso8859-5",
    b"6": "iso8859-7",
    b"7": "iso8859-10",
    b"8": "iso8859-15",
}
_SWISS_LINES = 32
_BILLING_PREFIX = "//S1/"


def parse_payload(payload: bytes, box: Box) -> PaymentCode | None:
    """None for any other code, and for one whose account fails its checksum."""
    raw = [*payload.removeprefix(b"\xef\xbb\xbf").splitlines(), *[b""] * _SWISS_LINES]
    scheme = raw[0].strip()
    encoding = _EPC_ENCODINGS.get(raw[2], "utf-8") if scheme == b"BCD" else "utf-8"
    lines = ["".join(filter(str.isprintable, _decode(line, encoding))).strip() for line in raw]
    if scheme == b"SPC":
        values = _payment(lines[3], lines[5], lines[19], lines[18]) | _billing(lines[31])
        is_notice = bool(_AMOUNT.fullmatch(lines[18])) and not Decimal(lines[18])
        code = PaymentCode("swiss_qr", box, values, lines[28] or lines[29], is_notice)
    elif scheme == b"BCD":
        values = _payment(lines[6], lines[5], lines[7][:3], lines[7][3:])
        code = PaymentCode("epc", box, values, lines[9] or lines[10])
    else:
        return None
    return code if "iban" in values else None


def _decode(line: bytes, encoding: str) -> str:
    try:
        return line.decode(encoding)
    except UnicodeDecodeError:  # QR libraries default to Latin-1, whatever the payload says of itself.
        return line.decode("latin-1")


def _payment(account: str, name: str, currency: str, amount: str) -> dict[str, str]:
    is_amount = _AMOUNT.fullmatch(amount) and Decimal(amount)
    values = {
        "iban": iban.compact(account) if iban.is_valid(account, check_country=False) else "",
        "supplier_name": name,
        "currency": currency if re.fullmatch("[A-Z]{3}", currency) else "",
        "amount_due": f"{Decimal(amount):.2f}" if is_amount else "",
    }
    return {name: value for name, value in values.items() if value}


def _billing(text: str) -> dict[str, str]:
    """Swico's syntax: /10/ invoice number, /11/ date, /30/ VAT number, /40/ terms as discount:days."""
    if not text.startswith(_BILLING_PREFIX):
        return {}
    parts = [re.sub(r"\\(.)", r"\1", part) for part in re.split(r"(?<!\\)/", text[len(_BILLING_PREFIX) :])]
    tags = dict(zip(parts[::2], parts[1::2], strict=False))
    values = {"invoice_number": tags["10"]} if tags.get("10") else {}
    if re.fullmatch("[0-9]{9}", tags.get("30", "")):
        values["supplier_tax_id"] = f"CHE{tags['30']}"
    with suppress(KeyError, ValueError):
        issued = date.fromisoformat(f"20{tags['11']}")
        values["invoice_date"] = issued.isoformat()
        if net := re.search(r"(?:^|;)0:([0-9]{1,3})(?:;|$)", tags["40"]):
            values["due_date"] = (issued + timedelta(days=int(net[1]))).isoformat()
    return values
