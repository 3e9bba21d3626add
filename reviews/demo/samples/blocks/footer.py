"""Draws the footer and the number of each page, once the page count is known."""

from dataclasses import replace

from reviews.demo.samples.draft import HAIRLINE, Draft


def draw_footers(draft: Draft) -> None:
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


def legal_details(draft: Draft) -> list[str]:
    tax_id = draft.tax_id()
    return [*([draft.inline(tax_id)] if tax_id else []), *draft.bill.supplier.registration]


def _postal_details(draft: Draft) -> list[str]:
    supplier = draft.bill.supplier
    return [*([supplier.name] if draft.named_in_footer else []), *supplier.address]


def _footer_in_columns(draft: Draft) -> None:
    pen, top = replace(draft.small, size=7, line_height=1.35), draft.bottom + 12
    blocks = (_postal_details(draft), draft.contact_details(), legal_details(draft), draft.bank_details())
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
    lines = (divider.join(_postal_details(draft)), divider.join(legal_details(draft)))
    draft.sheet.rule(draft.left, draft.right, draft.bottom + 16, HAIRLINE)
    draft.sheet.lines(
        draft.sheet.width / 2, draft.bottom + 23, lines, draft.small.aligned("centre"), draft.width
    )
