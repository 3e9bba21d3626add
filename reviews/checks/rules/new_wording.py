"""Checks for a supplier's first invoice, a new layout, and sentences that it has not printed before."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from extraction.sentences import Sentence
from reviews.checks.rules.corrections import CorrectsInvoice
from reviews.checks.rules.findings import Check, Finding, Remedy
from reviews.checks.rules.payment_terms import NotByTransfer, OtherPayee
from reviews.checks.rules.wording import NEW_WORDING, WordingMeaning, choice_for
from reviews.core.text import one_line

if TYPE_CHECKING:
    from reviews.checks.context import InvoiceContext

MAX_MARKED = 10
_MAX_MARKED_IN_NEW_LAYOUT = 3
_PROSE_WORDS = 4
_QUOTING_CHECKS = (NotByTransfer(), CorrectsInvoice(), OtherPayee())
_READ_IT_ALL = "Read the whole page, and check what is to be paid, how and to whom."


class FirstInvoice(Check):
    code = "first_invoice"
    label = "First in this layout"
    remedy = Remedy.SUBMIT
    messages = {
        "first": "No invoice from {supplier} has been confirmed yet. " + _READ_IT_ALL,
        "layout": "{supplier} has a new layout. " + _READ_IT_ALL,
    }

    def run(self, context: "InvoiceContext") -> Iterator[Finding]:
        wording, supplier = context.wording, context.supplier
        if supplier and needs_history(context) and (not wording.has_history or wording.is_new_layout):
            case = "layout" if wording.has_history else "first"
            yield Finding(self, case, params={"case": case}, extra={"supplier": supplier.name})


class NewWording(Check):
    code = NEW_WORDING
    label = "New wording"
    remedy = Remedy.CHOOSE
    messages = {
        "one": "New for this supplier: “{quote}”",
        "rest": "Also new for this supplier: {count:,} sentences or labels, on page {pages}: “{quote}”",
    }

    def run(self, context: "InvoiceContext") -> Iterator[Finding]:
        wording = context.wording
        if not (context.supplier and needs_history(context) and wording.has_history and (new := wording.new)):
            return
        is_crowded = len(new) > (_MAX_MARKED_IN_NEW_LAYOUT if wording.is_new_layout else MAX_MARKED)
        marked = [sentence for sentence in new if not is_crowded or _is_prose(sentence)][:MAX_MARKED]
        choices = tuple(
            choice_for(meaning, context.details, is_default=meaning is WordingMeaning.NOTHING)
            for meaning in WordingMeaning
        )
        # A sentence that the reader has understood is asked about once, by the check that fits it.
        understood = [finding for check in _QUOTING_CHECKS for finding in check.run(context)]
        for sentence in marked:
            params, extra = {"sentence": sentence.key}, {"quote": sentence.text}
            finding = Finding(self, "one", "", params, extra, choices, page=sentence.page, box=sentence.box)
            if finding.key in context.answers or not any(_quotes(other, sentence) for other in understood):
                yield finding
        if rest := [sentence for sentence in new if sentence not in marked]:
            pages = ", ".join(map(str, dict.fromkeys(sentence.page for sentence in rest)))
            quote = one_line(" · ".join(sentence.text for sentence in rest), 600)
            yield Finding(
                self,
                "rest",
                params={"sentences": "".join(sentence.key for sentence in rest)},
                extra={"count": len(rest), "pages": pages, "quote": quote},
                choices=choices[:1],
                page=rest[0].page,
                box=rest[0].box,
            )


def needs_history(context: "InvoiceContext") -> bool:
    """An e-invoice is exact, so it needs no history. Nor does an invoice that is keyed by hand."""
    return context.reading is not None and not context.reading.exact


def _is_prose(sentence: Sentence) -> bool:
    """Where much is new, only prose is asked about singly, and the labels together."""
    words = [word for word in sentence.text.split() if word[0].isalpha()]
    return bool(sentence.oddity) or len(words) >= _PROSE_WORDS or sentence.text.endswith(tuple(".!?。！"))


def _quotes(finding: Finding, sentence: Sentence) -> bool:
    quote, box = finding.box, sentence.box
    if not quote or finding.page != sentence.page:
        return False
    x, y = (quote.left + quote.right) / 2, (quote.top + quote.bottom) / 2
    return box.left <= x <= box.right and box.top <= y <= box.bottom
