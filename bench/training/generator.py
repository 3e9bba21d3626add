"""Generates invented suppliers' documents: the seed fixes the supplier, and the serial picks a document."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from functools import lru_cache
from random import Random

from bench.training.layouts.bill import OTHER_KINDS, TrainingBill
from bench.training.layouts.drawing import draw
from bench.training.styles import (
    CUSTOMER_SHAPES,
    LOCALE_WEIGHTS,
    NUMBER_SHAPES,
    ORDER_SHAPES,
    SALES_SHAPES,
    random_style,
)
from reviews.demo.samples.bill import ZERO, Item, Party, round_cents
from reviews.demo.samples.companies import invent_address, invent_company, with_country
from reviews.demo.samples.countries import country_of
from reviews.demo.samples.drawing import Sample
from reviews.demo.samples.numbering import document_number, fill
from reviews.demo.samples.style import Style
from reviews.demo.samples.wording import vocabulary

EARLIEST = date(2019, 1, 1)
DAYS_BETWEEN = 23
KIND_WEIGHTS = {"invoice": 80, "credit_note": 8} | dict.fromkeys(OTHER_KINDS, 1.5)


@dataclass(frozen=True, slots=True)
class InventedSupplier:
    """What stays the same from one of a supplier's documents to the next."""

    style: Style
    supplier: Party
    buyer: Party
    currency: str
    abroad: bool
    number_shape: str
    first_count: int
    first_day: date


def generate(seed: int, *, serial: int = 0) -> Sample:
    """Serial 0 may be any kind of document; later ones are the same supplier's next invoices."""
    return draw(invent_bill(seed, serial=serial), _invent_supplier(seed).style)


def invent_bill(seed: int, *, serial: int = 0) -> TrainingBill:
    """The bill that `generate` draws, in `random_style(seed)`."""
    account, rng = _invent_supplier(seed), Random(f"bill/{seed}/{serial}")
    style, words = account.style, vocabulary(account.style.locale)
    kind = "invoice" if serial else rng.choices(list(KIND_WEIGHTS), list(KIND_WEIGHTS.values()))[0]
    issued = account.first_day + timedelta(days=serial * DAYS_BETWEEN + rng.randrange(DAYS_BETWEEN))
    count = account.first_count + serial * 9 + rng.randrange(9)
    prefix = style.pick("prefix", words["prefixes"])
    own_prefix = {"invoice": prefix, "credit_note": words["credit_prefix"][0]}.get(
        kind, words[kind][0][:2].upper()
    )
    earlier = document_number(account.number_shape, prefix, issued - timedelta(days=40), count - 10)
    days = style.pick("days to pay", (30, 30, 30, 14, 14, 15, 7, 10, 21, 45, 60, 0, None))
    bill = TrainingBill(
        supplier=account.supplier,
        buyer=account.buyer,
        number=document_number(account.number_shape, own_prefix, issued, count),
        issued=issued,
        items=_invent_items(account, rng),
        currency=account.currency,
        due=None if days is None or kind == "credit_note" else issued + timedelta(days=days),
        kind=kind,
        corrects="" if kind == "invoice" else earlier,
        reverse_charge=account.abroad,
    )
    bill = _with_charges(_with_references(bill, style, rng), style, rng)
    return _with_payment_terms(bill, style, rng) if kind == "invoice" else bill


@lru_cache(maxsize=64)
def _invent_supplier(seed: int) -> InventedSupplier:
    style, rng = random_style(seed), Random(f"account/{seed}")
    abroad = rng.random() < 0.12
    foreign = [locale for locale in LOCALE_WEIGHTS if not locale.endswith(style.country)]
    supplier = buyer = _with_details_left_out(invent_company(style.locale, rng), rng)
    while buyer.name[:4] == supplier.name[:4]:
        buyer = invent_company(rng.choice(foreign) if abroad else style.locale, rng)
    if abroad or rng.random() < 0.25:
        supplier, buyer = with_country(supplier, style.language), with_country(buyer, style.language)
    exports = abroad and rng.random() < 0.6
    return InventedSupplier(
        style=style,
        supplier=supplier,
        buyer=buyer,
        currency=rng.choice(("EUR", "USD", "GBP")) if exports else country_of(style.locale).currency,
        abroad=abroad,
        number_shape=fill(rng.choice(NUMBER_SHAPES), rng),
        first_count=int(10 ** rng.uniform(1.2, 4.5)),
        first_day=EARLIEST + timedelta(days=rng.randrange(2400)),
    )


def _with_details_left_out(supplier: Party, rng: Random) -> Party:
    """Small suppliers leave a good deal out."""
    if rng.random() < (0.6 if supplier.country == "US" else 0.12):
        supplier = replace(supplier, tax_id="", registration=())
    if rng.random() < (0.5 if supplier.country in ("US", "GB") else 0.12):
        supplier = replace(supplier, iban="", account=(), bank="")
    if rng.random() < 0.2:
        supplier = replace(supplier, email="", website="")
    return supplier


def _invent_items(account: InventedSupplier, rng: Random) -> tuple[Item, ...]:
    style = account.style
    rates = [Decimal(rate) for rate in country_of(style.locale).tax_rates]
    if account.abroad or style.has("untaxed", 0.4 if style.country == "US" else 0.06):
        rates = [ZERO]
    elif style.country in ("US", "CA"):
        rates = [style.pick("local rate", rates)]
    elif not style.has("several rates", 0.25):
        rates = rates[:1]
    count = rng.randint(16, 48) if rng.random() < 0.07 else rng.choice((1, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8))
    items = [_invent_item(style, rng.choice(rates), rng) for _ in range(count)]
    if rng.random() < 0.05:
        rebate = -round_cents(items[0].amount / 7)
        items.append(Item(vocabulary(style.locale)["discount"][0], Decimal(1), rebate, items[0].tax_rate))
    return tuple(items)


def _invent_item(style: Style, rate: Decimal, rng: Random) -> Item:
    words, services = vocabulary(style.locale), style.has("sells services", 0.5)
    price = Decimal(int(10 ** rng.uniform(2.2, 5.2))) / 100
    if style.country in ("IN", "CZ", "SE", "NO", "DK"):
        price *= 9
    if style.has("round prices", 0.4):
        price = Decimal(int(price / 5) * 5 + 5)
    quantities = ("1", "1", "1", "2", "3", "4", "8", "12", *(("1.5", "7.25") if services else ("25", "100")))
    detail = rng.choice(words["details"]) if style.has("details", 0.35) and rng.random() < 0.6 else ""
    return Item(
        description=rng.choice(words["services" if services else "goods"]),
        quantity=Decimal(rng.choice(quantities)),
        unit_price=round_cents(price),
        tax_rate=rate,
        detail=fill(detail, rng),
        code=fill(style.pick("code shape", ("%####", "@@-###", "%##.###")), rng)
        if style.has("codes", 0.3)
        else "",
        unit=words["units"][services] if style.has("units", 0.35) else "",
        discount_rate=Decimal(rng.choice((0, 0, 5, 10, 15))) if style.has("item discounts", 0.1) else ZERO,
    )


def _with_references(bill: TrainingBill, style: Style, rng: Random) -> TrainingBill:
    def reference(name: str, share: float, shapes: tuple[str, ...], source: Random = rng) -> str:
        return fill(style.pick(f"{name} shape", shapes), source) if style.has(name, share) else ""

    site = Party(bill.buyer.name, invent_address(style.locale, rng)[0])
    return replace(
        bill,
        po_number=reference("purchase order", 0.45, ORDER_SHAPES),
        customer_number=reference("customer number", 0.5, CUSTOMER_SHAPES, Random(style.variant)),
        sales_order=reference("sales order", 0.2, SALES_SHAPES),
        delivery_note=reference("delivery note", 0.12, SALES_SHAPES),
        delivered=bill.issued - timedelta(days=rng.randrange(12))
        if style.has("delivery date", 0.3)
        else None,
        ship_to=site if style.has("ship to", 0.2) and not bill.reverse_charge else None,
    )


def _with_charges(bill: TrainingBill, style: Style, rng: Random) -> TrainingBill:
    round_to = country_of(style.locale).round_to
    may_include_tax = bool(bill.tax) and style.country not in ("US", "CA")
    shipping = (
        Decimal(rng.choice(("4.95", "6.90", "12.50", "35.00"))) if style.has("shipping", 0.14) else ZERO
    )
    after_tax = style.country in ("US", "CA", "IN")
    return replace(
        bill,
        discount_rate=Decimal(rng.choice((2, 3, 5, 10))) if style.has("discount", 0.1) else ZERO,
        shipping=ZERO if after_tax else shipping,
        untaxed_shipping=shipping if after_tax else ZERO,
        prices_include_tax=may_include_tax and style.has("gross prices", 0.12),
        round_to=Decimal(round_to) if round_to and style.has("rounding", 0.5) else None,
    )


def _with_payment_terms(bill: TrainingBill, style: Style, rng: Random) -> TrainingBill:
    if style.has("paid in advance", 0.07):
        return replace(bill, prepaid=bill.total)
    if rng.random() < 0.08:
        return replace(bill, prepaid=round_cents(bill.total * rng.choice((10, 25, 30, 40)) / 100))
    if style.has("withholding", 0.15 if style.country in ("ES", "IT", "PT") else 0.015):
        return replace(
            bill, withheld=round_cents(bill.subtotal * style.pick("share withheld", (15, 20, 5)) / 100)
        )
    if style.has("running account", 0.06):
        return replace(bill, previous_balance=round_cents(bill.total * rng.randint(60, 140) / 103))
    if bill.buyer.iban and style.has("direct debit", 0.09):
        return replace(bill, direct_debit=True)
    if style.has("early discount", 0.15):
        return replace(bill, early_discount_rate=Decimal(style.pick("early rate", (2, 3, 1))))
    return bill
