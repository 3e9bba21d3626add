"""A document being drawn: its bill, style and pens, and a record of what has been printed."""

from dataclasses import dataclass, replace
from decimal import Decimal

from reportlab.lib.pagesizes import A4, LETTER

from reviews.demo.samples.bill import Bill
from reviews.demo.samples.countries import country_of
from reviews.demo.samples.notation import Notation
from reviews.demo.samples.sheet import Pen, Sheet, tint
from reviews.demo.samples.style import Style
from reviews.demo.samples.wording import PhraseBook

WHITE = "#ffffff"
HAIRLINE = "#d5d9df"
FOOTER_HEIGHT = {"none": 52, "line": 84, "columns": 108}


@dataclass(frozen=True, slots=True)
class LabelValue:
    label: str
    value: str
    strong: bool = False


class Draft:
    notation_class = Notation

    def __init__(self, bill: Bill, style: Style) -> None:
        self.bill, self.style = bill, style
        self.kind = "quote" if bill.kind == "other" else bill.kind
        self.say = PhraseBook(style.locale, style.wording)
        self.notation = self.notation_class(style, bill.currency)
        self.sheet = Sheet(*(LETTER if country_of(style.locale).letter_paper else A4))
        self.printed: set[str] = set()  # Names of the optional values that made it onto the page.

        margin = style.pick("margin", (52, 46, 58) if style.tidy else (52, 30, 38, 46, 58, 68))
        self.left, self.right = margin, self.sheet.width - margin
        self.width = self.right - self.left
        self.top = min(margin, 50)
        self.bottom = (
            self.sheet.height - FOOTER_HEIGHT["columns" if style.letterhead == "footer" else style.footer]
        )
        self.gap = style.pick("gap", (24, 22, 27) if style.tidy else (22, 10, 14, 18, 28))
        self.y: float = self.top  # Where the next block starts.

        line_height = 1.42 if style.tidy else style.pick("line height", (1.4, 1.15, 1.25, 1.5))
        self.body = Pen(style.font, style.size, "#1c2128", line_height=line_height)
        self.bold = replace(self.body, bold=True)
        self.muted = replace(self.body, colour="#5f6773")
        self.small = replace(self.muted, size=style.size * 0.8)
        self.accent = replace(self.bold, colour=style.colour)
        self.label = style.pick("label pen", (self.muted, self.bold, self.muted, self.body))
        self.pale_colour = tint(style.colour, 0.08)

        negative = self.kind == "credit_note" and style.has("negative credit", 0.45)
        self.sign = -1 if negative else 1

    @property
    def title(self) -> str:
        if self.sign < 0 and self.style.has_quirk("credit titled as invoice", 0.25):
            return self.say.label("invoice")
        return self.say.label(self.kind)

    @property
    def named_in_footer(self) -> bool:
        style = self.style
        return style.letterhead == "footer" or (
            style.footer != "none" and not style.has_quirk("nameless footer", 0.2)
        )

    def name_in_logo(self) -> str:
        return self.bill.supplier.name

    def make_room(self, height: float) -> None:
        if self.y + height > self.bottom:
            self.turn_page()

    def turn_page(self) -> None:
        self.sheet.add_page()
        self.y = self.top
        if not self.style.has_quirk("bare later pages", 0.3):
            self.sheet.text(self.left, self.y, self.bill.supplier.name, self.accent, self.width / 2 - 10)
            heading = f"{self.title} {self.bill.number}"
            self.y = self.sheet.text(self.right, self.y, heading, self.muted.aligned("right"), self.width / 2)
            self.y += self.gap

    def paragraph(self, text: str, pen: Pen | None = None) -> None:
        pen = pen or self.body
        lines = pen.wrap(text, self.width)
        self.make_room(len(lines) * pen.leading)
        self.y = self.sheet.lines(self.left, self.y, lines, pen) + (4 if lines else 0)

    def labelled(self, label: str, *, colon: bool = False) -> str:
        """The label as it stands before a value."""
        if label and label[-1] not in "#:" and (colon or self.style.has("colons", 0.5)):
            label += " :" if self.style.locale == "fr_FR" else ":"
        if self.style.has_quirk("zero-width spaces", 0.02):
            label = label.replace(" ", "\u200b ")
        return label.upper() if self.style.has_quirk("capital labels", 0.15) else label

    def inline(self, fact: LabelValue) -> str:
        colon = not fact.label.endswith(".") and not self.style.has_quirk("run-on labels", 0.3)
        return f"{self.labelled(fact.label, colon=colon)} {fact.value}".strip()

    def money(self, amount: Decimal) -> str:
        if self.style.currency_mark != "none":
            self.printed.add("currency")
        return self.notation.money(amount * self.sign)

    def figure(self, amount: Decimal, place: str) -> str:
        """An amount with or without its currency, as the style has it in that place."""
        share = 0.55 if self.style.currency_mark == "symbol" else 0.8
        if self.style.currency_mark == "heading" or self.style.has(f"bare figures in {place}", share):
            return self.notation.amount(amount * self.sign)
        return self.money(amount)

    def tax_id(self) -> LabelValue | None:
        if not self.bill.supplier.tax_id:
            return None
        self.printed.add("supplier_tax_id")
        return LabelValue(self.say("tax_id"), self.bill.supplier.tax_id)

    def bank_details(self) -> list[str]:
        supplier = self.bill.supplier
        if not supplier.iban:
            return [supplier.bank, *supplier.account] if supplier.account else []
        self.printed.add("iban")
        account = self.inline(LabelValue(self.say("iban"), self.notation.account(supplier.iban)))
        return [line for line in (supplier.bank, account, *supplier.account) if line]

    def contact_details(self) -> list[str]:
        supplier = self.bill.supplier
        phone = supplier.phone and self.inline(LabelValue(self.say("phone"), supplier.phone))
        return [line for line in (phone, supplier.email, supplier.website) if line]
