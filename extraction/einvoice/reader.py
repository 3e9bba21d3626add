"""Turns an e-invoice's XML into an exact reading."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from lxml import etree

from extraction.einvoice.codes import CODES
from extraction.einvoice.parsing import parse
from extraction.einvoice.syntax import Node, find_invoice, syntax_of
from extraction.einvoice.totals import Totals, read_totals
from extraction.einvoice.transcript import transcribe
from extraction.einvoice.values import day, number, plain
from extraction.reading import (
    AMOUNT_FIELDS,
    DATE_FIELDS,
    FIELD_NAMES,
    Alternative,
    Field,
    Kind,
    Line,
    Reading,
)
from extraction.values.amounts import format_amount
from extraction.values.identifiers import compact, is_iban

VERSION = "1"
DOUBTFUL = 0.5  # The XML was read exactly, but what it says needs a person.
_STATED = "Stated in the e-invoice."
_ONE = Decimal(1)
_IBAN_SHAPE = re.compile(r"[A-Z]{2}\d\d[A-Z\d]{11,30}", re.ASCII)


def read_einvoice(xml: bytes) -> Reading | None:
    """None means well-formed XML of another kind. Malformed or unsafe XML raises `DocumentError`."""
    invoice = find_invoice(parse(xml))
    if invoice is None:
        return None
    currency = _currency(invoice)
    totals = read_totals(invoice, currency)
    sign = -1 if totals.negative else 1
    fields = _texts(invoice, currency) | _amounts(totals, sign) | _account(invoice)
    kind, confidence, reason = _kind(invoice, totals)
    return Reading(
        kind=kind,
        kind_confidence=confidence,
        kind_reason=reason,
        fields={name: fields[name] for name in FIELD_NAMES if name in fields},
        lines=tuple(_lines(invoice, sign)),
        adjustment=format_amount(sign * totals.adjustment) if totals.adjustment else None,
        exact=True,
        addressee=invoice.value("buyer_name"),
        fingerprints=tuple(_fingerprints(invoice, fields)),
        payment_reference=invoice.value("payment_reference"),
        transcript=transcribe(invoice),
        versions={
            "einvoice": VERSION,
            "lxml": etree.__version__,
            "syntax": f"{syntax_of(invoice.syntax).name} {invoice.value('profile')[:200]}".strip(),
        },
    )


def _kind(invoice: Node, totals: Totals) -> tuple[Kind, float, str]:
    code = invoice.value("type_code")
    says_credit = code in CODES.credit_notes or bool(invoice.all("credit_note"))
    kind = Kind.CREDIT_NOTE if says_credit or totals.negative else Kind.INVOICE
    if code in CODES.not_payable:
        return Kind.OTHER, 1.0, f"The XML gives its type as: {CODES.meanings['document'][code].lower()}."
    if invoice.value("test") in {"true", "1"}:
        return kind, DOUBTFUL, "The sender marked this e-invoice as a test."
    if says_credit and totals.negative:
        return kind, DOUBTFUL, "It is a credit note with a negative total, which may mean a charge."
    if totals.negative:
        return kind, 1.0, "It is an invoice with a negative total."
    return kind, 1.0, _STATED


def _stated(value: str, *others: str) -> Field:
    alternatives = tuple(Alternative(other, 1.0) for other in others)
    return Field(value, 1.0, reason=_STATED, source="xml", alternatives=alternatives)


def _currency(invoice: Node) -> str:
    amount = invoice.first("amount_due")
    return (invoice.value("currency") or (amount.element.get("currencyID", "") if amount else "")).upper()


def _texts(invoice: Node, currency: str) -> dict[str, Field]:
    values = {
        "supplier_name": invoice.texts("supplier_name"),
        "supplier_tax_id": _tax_ids(invoice),
        "invoice_number": [invoice.value("invoice_number")],
        "po_number": [po for po in invoice.texts("po_number") if po.lower() not in CODES.no_order],
        "currency": [currency if re.fullmatch("[A-Z]{3}", currency) else ""],
        **{name: [day(invoice, name)] for name in DATE_FIELDS},
    }
    return {name: _stated(*found) for name, found in values.items() if found and found[0]}


def _tax_ids(invoice: Node) -> list[str]:
    """Swedish senders put a statement of their tax status here, so a value needs a digit to count."""
    return [compact(text) for text in invoice.texts("supplier_tax_id") if any(map(str.isdigit, text))]


def _amounts(totals: Totals, sign: int) -> dict[str, Field]:
    amounts: dict[str, Decimal | None] = {name: getattr(totals, name) for name in AMOUNT_FIELDS}
    fields = {
        name: _stated(format_amount(sign * value)) for name, value in amounts.items() if value is not None
    }
    if totals.asks_too_much:
        reason = "The e-invoice asks for more than its total, less what was already paid."
        fields["amount_due"] = replace(fields["amount_due"], confidence=DOUBTFUL, reason=reason)
    return fields


def _account(invoice: Node) -> dict[str, Field]:
    shaped = list(filter(_IBAN_SHAPE.fullmatch, dict.fromkeys(map(compact, invoice.texts("account")))))
    valid = [account for account in shaped if is_iban(account)]
    if valid and _has_other_payee(invoice):
        reason = "Stated in the e-invoice, which names a payee other than the supplier."
        return {"iban": replace(_stated(*valid), reason=reason)}
    if valid:
        return {"iban": _stated(*valid)}
    if shaped:
        reason = "The IBAN in the e-invoice fails its check digits."
        return {"iban": replace(_stated(shaped[0]), confidence=DOUBTFUL, reason=reason)}
    return {}


def _has_other_payee(invoice: Node) -> bool:
    return invoice.value("payee_name") not in {"", *invoice.texts("supplier_name")}


def _fingerprints(invoice: Node, fields: dict[str, Field]) -> Iterator[str]:
    yield from (f"tax:{tax_id}" for tax_id in dict.fromkeys(_tax_ids(invoice)))
    account = fields.get("iban")
    # A factor collects for many suppliers, so its account marks none of them.
    if account and account.confidence > DOUBTFUL and not _has_other_payee(invoice):
        yield f"iban:{account.value}"
        yield from (f"iban:{other.value}" for other in account.alternatives)


def _lines(invoice: Node, sign: int) -> Iterator[Line]:
    for line in invoice.all("line"):
        amount = number(line, "line_amount")
        if amount is None:
            continue
        quantity, price = number(line, "quantity"), number(line, "unit_price")
        if price is not None:
            # The price of three has no exact third, so both are cut to six decimals.
            price = round(price / (round(number(line, "base_quantity") or _ONE, 6) or _ONE), 6)
        if sign < 0 and price is not None and price < 0:
            price = -price
        elif quantity is not None:
            quantity *= sign
        yield Line(
            description=line.value("description"),
            amount=format_amount(sign * amount),
            quantity=None if quantity is None else plain(quantity),
            unit_price=None if price is None else format_amount(price),
        )
