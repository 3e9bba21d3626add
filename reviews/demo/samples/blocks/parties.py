"""Draws address blocks: the buyer, the place of delivery, and a supplier with no letterhead."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reviews.demo.samples.blocks.letterhead import supplier_lines
from reviews.demo.samples.draft import HAIRLINE, Draft, LabelValue


@dataclass(frozen=True, slots=True)
class AddressBlock:
    caption: str
    name: str
    lines: Sequence[str]
    sender: str = ""  # The small line that shows above the address in an envelope's window.


def list_addresses(draft: Draft) -> list[AddressBlock]:
    bill, style = draft.bill, draft.style
    blocks = [_buyer_block(draft)]
    if style.letterhead == "from_block":
        caption = "" if style.has_quirk("no supplier caption", 0.3) else draft.say("supplier")
        supplier = AddressBlock(caption, bill.supplier.name, supplier_lines(draft))
        blocks.insert(style.has("buyer first", 0.35), supplier)
    elif bill.ship_to:
        blocks.append(AddressBlock(draft.say("ship_to"), bill.ship_to.name, bill.ship_to.address))
    return blocks


def draw_addresses(draft: Draft, blocks: Sequence[AddressBlock], left: float, width: float) -> float:
    """Draw the blocks side by side from the cursor, and return the y below the longest."""
    step = width / len(blocks)
    return max(
        _draw_block(draft, block, left + index * step, step - 14) for index, block in enumerate(blocks)
    )


def _buyer_block(draft: Draft) -> AddressBlock:
    buyer, supplier, style = draft.bill.buyer, draft.bill.supplier, draft.style
    lines = [buyer.contact] if style.has("buyer's contact", 0.3) else []
    lines += buyer.address
    if style.has_quirk("buyer's phone and email", 0.2):
        lines += [buyer.phone, buyer.email]
    if buyer.tax_id and (draft.bill.reverse_charge or style.has("buyer's tax id", 0.35)):
        label = draft.say(style.pick("buyer's tax label", ("buyer_tax_id", "tax_id")))
        lines.append(draft.inline(LabelValue(label, buyer.tax_id)))
    if style.letterhead == "sender_line":
        divider = style.pick("sender divider", (" · ", " | ", ", ", " – ", " • "))
        return AddressBlock("", buyer.name, lines, divider.join((supplier.name, *supplier.address)))
    bare = style.layout == "letter" or style.has_quirk("no buyer caption", 0.35)
    return AddressBlock("" if bare else draft.say.label("bill_to"), buyer.name, lines)


def _draw_block(draft: Draft, block: AddressBlock, x: float, room: float) -> float:
    sheet, y = draft.sheet, draft.y
    if block.sender:
        pen = replace(draft.small, size=6.8).fitted(block.sender, room)
        y = sheet.text(x, y, block.sender, pen) + 7
        sheet.rule(x, x + pen.width(block.sender), y - 6, HAIRLINE)
    elif block.caption and draft.style.has_quirk("caption beside the name", 0.12):
        block = replace(block, name=f"{draft.labelled(block.caption, colon=True)} {block.name}")
    elif block.caption and draft.style.has("capital captions", 0.55):
        y = sheet.text(x, y, block.caption.upper(), replace(draft.accent, size=draft.small.size), room) + 3
    elif block.caption:
        y = sheet.text(x, y, draft.labelled(block.caption), draft.muted, room) + 1
    name_pen = draft.body if draft.style.has_quirk("light names", 0.4) else draft.bold
    if draft.style.has_quirk("large names", 0.15):
        name_pen = replace(name_pen, size=name_pen.size + 3)
    y = sheet.lines(x, sheet.text(x, y, block.name, name_pen, room), block.lines, draft.body, room)
    if draft.style.has_quirk("boxed addresses", 0.15):
        sheet.box(x - 5, draft.y - 4, room + 10, y - draft.y + 8, edge=draft.muted.colour)
    return y
