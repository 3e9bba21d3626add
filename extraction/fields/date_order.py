"""Proposes candidates for the order of day and month, where a date can be read either way round."""

import re
from itertools import permutations

from extraction.fields.choice import Candidate, to_clues
from extraction.fields.dates import USUAL_TERMS, DocumentDates
from extraction.fields.layout import Layout
from extraction.fields.parties.region import Region
from extraction.hints import Buyer
from extraction.values.dates import DateOrder

_PROOFS = frozenset({"shown", "terms_fit", "usual_terms", "spelt_out_too"})
_AGAINST_A_GUESS = frozenset(
    {"american", "letter_paper", "elsewhere", "other_money", "other_paper", "full_stops", *_PROOFS}
)


def order_candidates(dates: DocumentDates, layout: Layout, region: Region, buyer: Buyer) -> list[Candidate]:
    ambiguous = [found for found in dates.found if len(found.printed.readings) > 1]
    if not ambiguous:
        return []
    marks = {found.printed.mark for found in ambiguous}
    leanings = {
        DateOrder.DAY_FIRST: to_clues(
            full_stops="." in marks,
            slashes="/" in marks,
            not_english=region.language != "en",
            elsewhere=sum(
                share for country, share in region.countries.items() if country not in ("US", "CA")
            ),
            other_money=any(re.search(r"[€£₹]|EUR|GBP", cell.text) for cell in layout.cells),
            other_paper=not region.letter_paper,
        ),
        DateOrder.MONTH_FIRST: to_clues(
            american=region.countries.get("US"),
            dollars=any("$" in cell.text or "USD" in cell.text for cell in layout.cells),
            letter_paper=region.letter_paper,
            unpadded=any(re.match(r"\d/|\d\d/\d/", found.span.text) for found in ambiguous),
            sales_tax=any("sales tax" in cell.folded for cell in layout.mentioning("tax")),
        ),
    }
    candidates = [
        Candidate(order, clues | _consistency_clues(dates, order, marks)) for order, clues in leanings.items()
    ]
    for candidate, other in permutations(candidates):
        is_proved = (candidate.clues.keys() & _PROOFS) - other.clues.keys()
        if not is_proved and region.language == "en" and _is_a_guess(candidate, other, region, buyer):
            candidate.doubt = "The supplier's country does not settle the order of day and month."
    return candidates


def _consistency_clues(dates: DocumentDates, order: DateOrder, marks: set[str]) -> dict[str, float]:
    """How consistent the document's dates and terms are when read in this order."""
    issued, due = dates.labelled(order, "invoice_date", "date"), dates.labelled(order, "due_date")
    gap = (due[0] - issued[0]).days if issued and due else None
    printed = [found.printed for found in dates.found]
    proofs = {each.mark for each in printed if each.shows is order}
    certain = {each.readings[0] for each in printed if len(each.readings) == 1}
    read = {each.read(order) for each in printed if len(each.readings) > 1}
    return to_clues(
        shown=proofs & marks,
        shown_in_another_style=proofs - marks,
        terms_fit=gap and any(terms.days == gap for terms in dates.terms),
        usual_terms=gap in USUAL_TERMS,
        impossible_terms=gap is not None and not 0 <= gap <= 125,
        spelt_out_too=certain & read,
        close_together=len(certain | read) > 1 and (max(certain | read) - min(certain | read)).days <= 62,
    )


def _is_a_guess(order: Candidate, other: Candidate, region: Region, buyer: Buyer) -> bool:
    """Software set to English prints its own order wherever it is used, so an address proves little."""
    if other.clues.keys() & _AGAINST_A_GUESS:
        return True
    if order.value == DateOrder.MONTH_FIRST:
        return order.clues.keys().isdisjoint({"unpadded", "sales_tax"}) and buyer.currency != "USD"
    if "slashes" in order.clues:
        return not region.writes_english
    return "full_stops" not in order.clues and not region.countries
