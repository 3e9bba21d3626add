"""Adds imprints, stamps and copies to the finished pages, and reorders their text layer."""

from dataclasses import replace
from datetime import timedelta

from bench.training.layouts.draft import TrainingDraft
from reviews.demo.samples.blocks.footer import legal_details
from reviews.demo.samples.sheet import PlacedText, SheetPage

STAMP_RED = "#d9776f"
SOFTWARE = ("Ledgerquill", "Fakturix Pro 7.2", "Tallybeck Software Ltd", "billmora.example")


def add_page_extras(draft: TrainingDraft) -> None:
    sheet, style = draft.sheet, draft.style
    for page in sheet.pages:
        sheet.page = page
        _draw_imprint(draft)
        _reorder_text(draft, page)
    sheet.page = sheet.pages[0]
    _draw_stamps(draft)
    if style.has_quirk("with a copy", 0.04):
        _add_copy(draft)


def _draw_imprint(draft: TrainingDraft) -> None:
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


def _reorder_text(draft: TrainingDraft, page: SheetPage) -> None:
    """Report writers often store a page's text in another order than it is read in."""
    if draft.style.has_quirk("text stored by column", 0.12):
        page.texts.sort(key=lambda text: (round(text.x), text.y))
    elif draft.style.has_quirk("text stored bottom up", 0.08):
        page.texts.sort(key=lambda text: (-round(text.y), text.x))


def _draw_stamps(draft: TrainingDraft) -> None:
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
        sheet.text(16, sheet.height * 0.7, " - ".join(legal_details(draft)), edge)


def _add_copy(draft: TrainingDraft) -> None:
    sheet = draft.sheet
    copies = [SheetPage(list(page.shapes), list(page.texts)) for page in sheet.pages]
    for pages, key in ((sheet.pages, "original"), (copies, "copy")):
        for page in pages:
            page.texts.append(
                PlacedText(sheet.width / 2, 16, draft.say(key).upper(), draft.muted.aligned("centre"))
            )
    sheet.pages += copies
