"""What the suppliers send: bills with known values, their PDFs, and the mails that carry them."""

import io
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from email.message import EmailMessage
from email.utils import format_datetime, formataddr, make_msgid
from random import Random
from typing import Any

import pypdfium2
from django.utils import timezone
from django.utils.text import slugify
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from extraction.reading import AMOUNT_FIELDS, DATE_FIELDS
from reviews.demo.parties import BUYER, Trader
from reviews.demo.samples import Bill, Item, Party, Sample, Style, draw, showcase_style
from reviews.demo.samples.companies import with_country
from reviews.demo.samples.numbering import document_number
from reviews.demo.samples.wording import vocabulary
from reviews.invoices.fields import InvoiceFields


@dataclass(frozen=True, slots=True)
class Paper:
    bill: Bill
    style: Style

    @property
    def title(self) -> str:
        return f"{vocabulary(self.style.locale)[self.bill.kind][0]} {self.bill.number}"

    @property
    def file_name(self) -> str:
        return f"{slugify(self.title.replace('/', '-'))}.pdf"

    def restyled(self, **changes: Any) -> "Paper":
        return replace(self, style=replace(self.style, **changes))

    def amended(self, **changes: Any) -> "Paper":
        return replace(self, bill=replace(self.bill, **changes))

    def enlarged_to(self, amount: int) -> "Paper":
        item = self.bill.items[0]
        return self.amended(items=(replace(item, quantity=amount // item.unit_price),))

    def drawn(self) -> Sample:
        return draw(self.bill, self.style)

    def put_right(self, details: InvoiceFields) -> InvoiceFields:
        """The details as a careful reviewer would leave them: only what was misread is changed."""
        read, right = details.as_text(), dict[str, Any](kind=self.bill.kind)
        for name, accepted in self.drawn().answers.items():
            if read.get(name, "").casefold() not in {(value or "").casefold() for value in accepted}:
                right[name] = _typed(name, accepted[0])
        return replace(details, **right)


def write_bill(trader: Trader, *, serial: int, issued: date) -> Paper:
    """The serial counts all of the company's bills, so numbers rise and no two bills are alike."""
    rng, style = Random(f"{trader.name}/{serial}"), showcase_style(trader.style, trader.locale)
    abroad = trader.party.country != BUYER.country
    chosen = sorted(rng.sample(range(len(trader.items)), rng.randint(3, len(trader.items))))
    bill = Bill(
        supplier=trader.party,
        buyer=with_country(BUYER, style.language) if abroad else BUYER,
        number=document_number(trader.number, "", issued, 1200 + 173 * trader.style + 3 * serial),
        issued=issued,
        due=issued + timedelta(days=trader.days_to_pay),
        items=tuple(_item(*trader.items[index], trader.tax_rate, rng) for index in chosen),
        currency=trader.currency,
        po_number=f"PO-{4100 + serial}" if trader.po_required else "",
        reverse_charge=abroad and trader.currency == "EUR",
    )
    return Paper(bill, style)


def compose_mail(sender: Party, subject: str, body: str, files: dict[str, bytes]) -> bytes:
    message = EmailMessage()
    message["From"], message["To"] = formataddr((sender.name, sender.email)), BUYER.email
    message["Subject"], message["Date"] = subject, format_datetime(timezone.now())
    message["Message-ID"] = make_msgid(domain=sender.email.partition("@")[2])
    message.set_content(f"{body}\n\n{sender.contact}\n{sender.name}\n{sender.phone}\n")
    for name, data in files.items():
        message.add_attachment(data, maintype="application", subtype="pdf", filename=name)
    return message.as_bytes()


def lock(pdf: bytes, password: str) -> bytes:
    """A picture of the first page, in a PDF that needs the password."""
    with pypdfium2.PdfDocument(pdf) as document:
        size, picture = document[0].get_size(), document[0].render(scale=2).to_pil()
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=size, encrypt=password)
    canvas.drawImage(ImageReader(picture), 0, 0, *size)
    canvas.save()
    return file.getvalue()


def _item(description: str, usual: int, price: Decimal, tax_rate: Decimal, rng: Random) -> Item:
    quantity = max(1, round(usual * rng.choice((0.5, 0.75, 1, 1, 1.25, 1.5))))
    return Item(description, Decimal(quantity), price, tax_rate)


def _typed(name: str, value: str | None) -> object:
    if name in DATE_FIELDS:
        return date.fromisoformat(value) if value else None
    if name in AMOUNT_FIELDS:
        return Decimal(value) if value else None
    return value or ""
