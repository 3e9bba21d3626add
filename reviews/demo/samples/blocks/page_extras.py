"""Draws what needs the page count: footers, page numbers, stamps and copies."""

from dataclasses import replace
from datetime import timedelta

from reviews.demo.samples.draft import HAIRLINE, Draft
from reviews.demo.samples.sheet import PlacedText, SheetPage

STAMP_RED = "#d9776f"
SOFTWARE = ("Ledgerquill", "Fakturix Pro 7.2", "Tallybeck Software Ltd", "billmora.example")


def finish_pages(draft: Draft) -> None:
    sheet, style = draft.sheet, draft.style
    for number, page in enumerate(sheet.pages, 1):
        sheet.page = page
        if style.footer == "columns":
            _footer_in_columns(draft)
        elif style.footer == "line" or style.letterhead == "footer":
            _footer_in_lines(draft)
        if len(sheet.pages) > 1 or style.has("page number", 0.4):
            label = draft.say("page", page=number, pages=len(sheet.pages))
            sheet.text(draft.right, sheet.height - 32, label, draft.small.aligned("right"))
        _draw_imprint(draft)
        _reorder_text(draft, page)
    sheet.page = sheet.pages[0]
    _draw_stamps(draft)
    if style.has_quirk("with a copy", 0.04):
        _add_copy(draft)


def _legal_details(draft: Draft) -> list[str]:
    tax_id = draft.tax_id()
    return [*([draft.inline(tax_id)] if tax_id else []), *draft.bill.supplier.registration]


def _postal_details(draft: Draft) -> list[str]:
    supplier = draft.bill.supplier
    return [*([supplier.name] if draft.named_in_footer else []), *supplier.address]


def _footer_in_columns(draft: Draft) -> None:
    pen, top = replace(draft.small, size=7, line_height=1.35), draft.bottom + 12
    blocks = (_postal_details(draft), draft.contact_details(), _legal_details(draft), draft.bank_details())
    columns = [block for block in blocks if block]
    widths = [max(map(pen.width, column)) for column in columns]
    scale = min(1, (draft.width - 12 * (len(columns) - 1)) / sum(widths))
    gutter = (draft.width - sum(widths) * scale) / max(len(columns) - 1, 1)
    draft.sheet.rule(draft.left, draft.right, top, HAIRLINE)
    x: float = draft.left
    for column, width in zip(columns, widths, strict=True):
        draft.sheet.lines(x, top + 7, column, replace(pen, size=pen.size * scale))
        x += width * scale + gutter


def _footer_in_lines(draft: Draft) -> None:
    divider = draft.style.pick("footer divider", ("  ·  ", "  |  ", " – ", " • "))
    lines = (divider.join(_postal_details(draft)), divider.join(_legal_details(draft)))
    draft.sheet.rule(draft.left, draft.right, draft.bottom + 16, HAIRLINE)
    draft.sheet.lines(
        draft.sheet.width / 2, draft.bottom + 23, lines, draft.small.aligned("centre"), draft.width
    )


def _draw_imprint(draft: Draft) -> None:
    """The billing software's name, or the time of printing."""
    if draft.style.has_quirk("software credit", 0.1):
        imprint = draft.say("made_with", name=draft.style.pick("software", SOFTWARE))
    elif draft.style.has_quirk("time of printing", 0.08):
        imprint = (
            f"{draft.say('printed_on')} {draft.notation.day(draft.bill.issued + timedelta(days=2))} 14:07"
        )
    else:
        return
    y = 16 if draft.style.has("imprint at the top", 0.3) else draft.sheet.height - 32
    draft.sheet.text(draft.left, y, imprint, draft.small, draft.width * 0.4)


def _reorder_text(draft: Draft, page: SheetPage) -> None:
    """Report writers often store a page's text in another order than it is read in."""
    if draft.style.has_quirk("text stored by column", 0.12):
        page.texts.sort(key=lambda text: (round(text.x), text.y))
    elif draft.style.has_quirk("text stored bottom up", 0.08):
        page.texts.sort(key=lambda text: (-round(text.y), text.x))


def _draw_stamps(draft: Draft) -> None:
    sheet, style = draft.sheet, draft.style
    pen = replace(draft.bold, align="centre")
    if draft.kind == "invoice" and not draft.bill.amount_due and style.has("paid stamp", 0.6):
        stamp = replace(pen, size=28, colour=STAMP_RED, angle=14, spacing=2)
        sheet.text(sheet.width * 0.47, sheet.height * 0.2, draft.say("paid").upper(), stamp, 150)
    if style.has_quirk("watermark", 0.05):
        mark = replace(pen, size=84, colour="#ececec", angle=40)
        sheet.page.texts.insert(
            0, PlacedText(sheet.width / 2, sheet.height * 0.45, draft.say("original").upper(), mark)
        )
    if style.has_quirk("text up the margin", 0.06):
        edge = replace(draft.small, size=6, angle=90)
        sheet.text(16, sheet.height * 0.7, " - ".join(_legal_details(draft)), edge)


def _add_copy(draft: Draft) -> None:
    sheet = draft.sheet
    copies = [SheetPage(list(page.shapes), list(page.texts)) for page in sheet.pages]
    for pages, key in ((sheet.pages, "original"), (copies, "copy")):
        for page in pages:
            page.texts.append(
                PlacedText(sheet.width / 2, 16, draft.say(key).upper(), draft.muted.aligned("centre"))
            )
    sheet.pages += copies
