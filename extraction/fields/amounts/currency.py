"""Proposes candidates for the currency, from signs and codes on the page and from the country."""

from collections import Counter
from collections.abc import Iterator, Set

from extraction.fields.amounts.figures import MoneyFigure, MoneyFigures
from extraction.fields.amounts.roles import read_wording
from extraction.fields.cells import Cell, Span
from extraction.fields.choice import Candidate, to_clues
from extraction.fields.labels import labels_of
from extraction.fields.layout import Layout
from extraction.fields.parties.region import Region
from extraction.fields.words import WORDS
from extraction.hints import Buyer
from extraction.reading import Source
from extraction.values.currencies import CurrencySign

_NAMED_CLEARLY = frozenset({"on_total", "on_amount", "labelled", "in_heading", "in_code", "named_in_country"})
_OTHER_DOLLARS = ("CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "ARS", "CLP", "COP")


def currency_candidates(
    layout: Layout, figures: MoneyFigures, total: MoneyFigure | None, region: Region, buyer: Buyer
) -> list[Candidate]:
    """One candidate for each currency, with all of its clues."""
    clues: dict[str, dict[str, float]] = {}
    spans: dict[str, Span] = {}
    on_amounts = Counter(figure.currency.currencies for figure in figures.all if figure.currency)
    for span, sign, where in _currency_signs(layout, figures, total):
        share = on_amounts[sign.currencies] / max(on_amounts.total(), 1)
        for currency in sign.currencies:
            if len(sign.currencies) == 1:
                found = to_clues(named=True, share_of_amounts=share) | {where: 1.0}
            else:
                found = to_clues(
                    shared_sign=True, usual_meaning=sign.currencies[0] == currency and span.text[-1] in "$s"
                )
                found |= to_clues(shared_sign_on_total=where == "on_total")
            clues.setdefault(currency, {}).update(found)
            if currency not in spans or where == "on_total":
                spans[currency] = span
    for code in layout.codes:
        if currency := code.values.get("currency", ""):
            clues.setdefault(currency, {})["in_code"] = 1.0
    for currency in sorted(region.currencies | {region.language_currency or "", buyer.currency} - {""}):
        clues.setdefault(currency, {"unprinted": 1.0})
    if total and total.currency:
        for currency in clues.keys() - set(total.currency.currencies):
            clues[currency]["not_the_totals"] = 1.0
    return [
        _currency_candidate(currency, found, spans.get(currency), region, buyer)
        for currency, found in clues.items()
    ]


def _currency_candidate(
    currency: str, clues: dict[str, float], span: Span | None, region: Region, buyer: Buyer
) -> Candidate:
    is_named, share = "named" in clues, region.share_paying_in(currency)
    is_a_bare_dollar = currency == "USD" and not is_named
    clues |= to_clues(
        names_the_sign=is_named and "shared_sign" in clues,
        named_in_country=is_named and share,
        country=not is_named and share,
        language=not is_named and region.language_currency == currency,
        other_dollar_country=is_a_bare_dollar and sum(map(region.share_paying_in, _OTHER_DOLLARS)),
        dollar_in_spanish=is_a_bare_dollar and region.language == "es",
        buyers=buyer.currency == currency,
    )
    source: Source = "text" if span else "derived" if "unprinted" in clues else "code"
    return Candidate(
        currency, clues, span, source=source, doubt=_currency_doubt(currency, clues.keys(), span, region)
    )


def _currency_doubt(currency: str, clues: Set[str], span: Span | None, region: Region) -> str:
    if "unprinted" in clues:
        is_domestic = "buyers" in clues or (region.language != "en" and len(region.countries) == 1)
        is_plain = "country" in clues and is_domestic
        return "" if is_plain else "No currency is printed, so this currency is a guess."
    if not span or clues & _NAMED_CLEARLY:
        return ""
    if "shared_sign" not in clues:
        return "The currency is only mentioned in passing, not with an amount."
    if _may_mean_another(currency, span, region):
        return "The printed currency sign stands for several currencies, and the country is not clear."
    return ""


def _may_mean_another(currency: str, sign: Span, region: Region) -> bool:
    """A bare dollar is American unless something hints otherwise; any other meaning needs its country."""
    meanings = {
        meaning for found in sign.cell.signs if found.start == sign.start for meaning in found.currencies
    }
    elsewhere = sum(map(region.share_paying_in, meanings - {currency}))
    if region.share_paying_in(currency) > 2 * elsewhere:
        return False
    is_usual = region.language_currency == currency or (
        region.language == "en"
        and currency == ("INR" if region.charges_gst else "USD")
        and (bool(region.countries) or not region.charges_vat)
    )
    return elsewhere > 0 or not is_usual


def _currency_signs(
    layout: Layout, figures: MoneyFigures, total: MoneyFigure | None
) -> Iterator[tuple[Span, CurrencySign, str]]:
    """Each sign that surely means a currency, with the clue that says where it stands."""
    beside_amounts = {
        (figure.span.cell, figure.currency): figure for figure in figures.all if figure.currency
    }
    by_the_total = _cells_near_total(total, figures) if total else set()
    for cell in layout.cells:
        for sign in cell.signs:
            span, figure = Span(cell, sign.start, sign.end), beside_amounts.get((cell, sign))
            is_with_money = figure and (figure.role or span.text.isupper())
            if _is_unambiguous(span) or is_with_money or (cell in by_the_total and len(cell.text) < 5):
                on_total = cell in by_the_total and (not figure or (total and figure.cents == total.cents))
                yield span, sign, "on_total" if on_total else "on_amount" if figure else _position_clue(span)


def _cells_near_total(total: MoneyFigure, figures: MoneyFigures) -> set[Cell]:
    """Wherever the total is printed: its own cell, its label, and a sign that is set apart after it."""
    own = {figure.span.cell for figure in figures.all if figure.cents == total.cents}
    labels = {cell.before for cell in own if cell.before}
    return own | labels | {cell.after for cell in own if cell.after and len(cell.after.text) < 5}


def _is_unambiguous(sign: Span) -> bool:
    text, following = sign.text, sign.cell.text[sign.end : sign.end + 1]
    is_a_code = text.isupper() and len(text) == 3 and not following.isdigit()
    return is_a_code or not text.isalpha() or text.lower() in WORDS.plain_currency_names


def _position_clue(sign: Span) -> str:
    if any("currency" in label.concepts and label.strength > 0.7 for label in labels_of(sign)):
        return "labelled"
    return "in_heading" if _is_a_heading(sign.cell) else "in_sentence"


def _is_a_heading(cell: Cell) -> bool:
    """True for "Amount (CAD)", and false for "CAD drawings"."""
    return len(cell.words) < 6 and (len(cell.words) == 1 or read_wording(cell.whole).known)
