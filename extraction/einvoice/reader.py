"""Turns an e-invoice's XML into an exact reading."""

import re
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from lxml import etree

from extraction.einvoice.codes import CODES
from extraction.einvoice.parsing import parse_xml
from extraction.einvoice.payment_means import find_other_means, read_accounts, read_method
from extraction.einvoice.payment_terms import add_note_terms
from extraction.einvoice.remarks import find_remarks
from extraction.einvoice.syntax import (
    DOUBTFUL,
    STATED,
    XmlNode,
    find_invoice,
    format_plain,
    load_syntax,
    read_date,
    read_number,
)
from extraction.einvoice.totals import StatedTotals, read_taxes, read_totals
from extraction.einvoice.transcript import transcribe
from extraction.reading import (
    AMOUNT_FIELDS,
    DATE_FIELDS,
    Alternative,
    Field,
    Kind,
    Line,
    PrintedAccount,
    Reading,
    in_field_order,
)
from extraction.values.amounts import format_amount
from extraction.values.identifiers import compact, is_iban

VERSION = "2"
_ONE = Decimal(1)


def read_einvoice(xml: bytes) -> Reading | None:
    """None means well-formed XML of another kind. Malformed or unsafe XML raises `DocumentError`."""
    invoice = find_invoice(parse_xml(xml))
    if invoice is None:
        return None
    currency = _read_currency(invoice)
    totals = read_totals(invoice, currency)
    sign = -1 if totals.negative else 1
    accounts = tuple(dict.fromkeys(read_accounts(invoice, currency)))
    fields = (
        _text_fields(invoice, currency) | _amount_fields(invoice, totals, sign) | _account_fields(accounts)
    )
    if method := read_method(invoice):
        fields["payment_method"] = method
    kind, confidence, reason = _read_kind(invoice, totals)
    coded = Reading(
        kind=kind,
        kind_confidence=confidence,
        kind_reason=reason,
        fields=in_field_order(fields),
        lines=tuple(_read_lines(invoice, sign)),
        adjustment=format_amount(sign * totals.adjustment) if totals.adjustment else None,
        exact=True,
        addressee=invoice.value("buyer_name"),
        fingerprints=tuple(_fingerprints(invoice, fields)),
        payment_reference=invoice.value("payment_reference"),
        transcript=transcribe(invoice),
        versions={
            "einvoice": VERSION,
            "lxml": etree.__version__,
            "syntax": f"{load_syntax(invoice.syntax).name} {invoice.value('profile')[:200]}".strip(),
        },
        taxes=read_taxes(invoice, currency, sign),
        accounts=accounts,
        remarks=(*find_remarks(invoice, kind, totals, currency), *find_other_means(invoice)),
    )
    return add_note_terms(coded, invoice)


def _read_kind(invoice: XmlNode, totals: StatedTotals) -> tuple[Kind, float, str]:
    code = invoice.value("type_code")
    says_credit = code in CODES.credit_notes or bool(invoice.all("credit_note"))
    kind = Kind.CREDIT_NOTE if says_credit or totals.negative else Kind.INVOICE
    if code in CODES.not_payable:
        return Kind.OTHER, 1.0, f"The XML gives its type as: {CODES.meanings['document'][code].lower()}."
    if invoice.value("test") in {"true", "1"}:
        return kind, DOUBTFUL, "The sender marked this e-invoice as a test."
    if says_credit and totals.negative:
        return kind, DOUBTFUL, "This credit note has a negative total, which may mean a charge."
    if totals.negative:
        return kind, 1.0, "The total is negative, which makes this a credit note."
    return kind, 1.0, STATED


def _xml_field(value: str, *others: str) -> Field:
    alternatives = tuple(Alternative(other, 1.0) for other in others)
    return Field(value, 1.0, reason=STATED, source="xml", alternatives=alternatives)


def _read_currency(invoice: XmlNode) -> str:
    amount = invoice.first("amount_due")
    return (invoice.value("currency") or (amount.element.get("currencyID", "") if amount else "")).upper()


def _text_fields(invoice: XmlNode, currency: str) -> dict[str, Field]:
    values = {
        "supplier_name": invoice.texts("supplier_name"),
        "supplier_tax_id": _tax_ids(invoice),
        "invoice_number": [invoice.value("invoice_number")],
        "po_number": [po for po in invoice.texts("po_number") if po.lower() not in CODES.no_order],
        "currency": [currency if re.fullmatch("[A-Z]{3}", currency) else ""],
        **{name: [read_date(invoice, name)] for name in DATE_FIELDS},
    }
    return {name: _xml_field(*found) for name, found in values.items() if found and found[0]}


def _tax_ids(invoice: XmlNode) -> list[str]:
    """Swedish senders put a statement of their tax status here, so a value needs a digit to count."""
    return [compact(text) for text in invoice.texts("supplier_tax_id") if any(map(str.isdigit, text))]


def _amount_fields(invoice: XmlNode, totals: StatedTotals, sign: int) -> dict[str, Field]:
    amounts: dict[str, Decimal | None] = {name: getattr(totals, name) for name in AMOUNT_FIELDS}
    fields = {
        name: _xml_field(format_amount(sign * value)) for name, value in amounts.items() if value is not None
    }
    # Factur-X MINIMUM has no place for what was already paid.
    if totals.excess > 0 or (totals.excess and "minimum" not in invoice.value("profile").lower()):
        amount = "more" if totals.excess > 0 else "less"
        reason = f"The e-invoice asks for {amount} than its total minus earlier payments."
        fields["amount_due"] = replace(fields["amount_due"], confidence=DOUBTFUL, reason=reason)
    return fields


def _account_fields(accounts: tuple[PrintedAccount, ...]) -> dict[str, Field]:
    fields = {}
    shaped = [account.iban for account in accounts if account.iban]
    if valid := list(filter(is_iban, shaped)):
        fields["iban"] = _xml_field(*valid)
    elif shaped:
        reason = "The IBAN in the e-invoice fails its check digits."
        fields["iban"] = replace(_xml_field(shaped[0]), confidence=DOUBTFUL, reason=reason)
    if domestic := next((account for account in accounts if account.bank_code), None):
        fields["bank_code"] = _xml_field(domestic.bank_code)
        fields["account_number"] = _xml_field(domestic.account_number)
    return fields


def _fingerprints(invoice: XmlNode, fields: dict[str, Field]) -> Iterator[str]:
    yield from (f"tax:{tax_id}" for tax_id in dict.fromkeys(_tax_ids(invoice)))
    account = fields.get("iban")
    if account and account.confidence > DOUBTFUL:
        yield f"iban:{account.value}"
        yield from (f"iban:{other.value}" for other in account.alternatives)


def _read_lines(invoice: XmlNode, sign: int) -> Iterator[Line]:
    for line in invoice.all("line"):
        amount = read_number(line, "line_amount")
        if amount is None:
            continue
        quantity, price = read_number(line, "quantity"), read_number(line, "unit_price")
        if price is not None:
            # A price per 3 units does not divide exactly, so both are rounded to six decimals.
            price = round(price / (round(read_number(line, "base_quantity") or _ONE, 6) or _ONE), 6)
        if sign < 0 and price is not None and price < 0:
            price = -price
        elif quantity is not None:
            quantity *= sign
        yield Line(
            description=line.value("description"),
            amount=format_amount(sign * amount),
            quantity=None if quantity is None else format_plain(quantity),
            unit_price=None if price is None else format_amount(price),
        )
