"""Checks that each value has enough evidence for the reading to skip review.

A score only says that a value beats the others on the page. To pass, it also needs evidence of its own and no
rival with as good a claim. What a reviewer has confirmed for the supplier needs neither.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from extraction.fields.amounts.analysis import AmountAnalysis, to_cents
from extraction.fields.choice import Candidate, FieldChoice
from extraction.fields.corroboration.amounts import amount_due_doubts, currency_doubts, total_doubts
from extraction.fields.corroboration.kind import kind_doubts
from extraction.fields.corroboration.labelled import date_doubts, due_date_doubts, number_doubts
from extraction.fields.corroboration.supplier import iban_doubts, supplier_doubts
from extraction.fields.doubts import FieldDoubt
from extraction.fields.parties.names import name_key
from extraction.fields.titles import Title
from extraction.reading import Kind, Line


def find_unsupported(
    analysis: AmountAnalysis,
    titles: Sequence[Title],
    choices: Mapping[str, FieldChoice],
    names: Sequence[Candidate],
    lines: Sequence[Line],
) -> Iterator[FieldDoubt]:
    layout, kind = analysis.layout, Kind(choices["kind"].likeliest.value)
    if kind is Kind.OTHER:
        return
    total = to_cents(choices["total"].value or "0")
    supplier = choices["supplier_name"].value or ""
    checks: dict[str, Callable[[Candidate], Iterator[str]]] = {
        "kind": lambda _: kind_doubts(analysis, titles, kind, name_key(supplier), total),
        "supplier_name": lambda name: supplier_doubts(name, names),
        "invoice_number": lambda number: number_doubts(number, choices["invoice_number"], kind, supplier),
        "invoice_date": lambda day: date_doubts(day, choices["invoice_date"]),
        "due_date": lambda day: due_date_doubts(day, choices["due_date"]),
        "currency": lambda currency: currency_doubts(currency, choices["currency"]),
        "total": lambda amount: total_doubts(amount, analysis, lines, to_cents(choices["tax"].value or "0")),
        "amount_due": lambda amount: amount_due_doubts(amount, analysis, titles, total),
        "iban": lambda iban: iban_doubts(iban, choices["iban"], layout, kind),
    }
    for name, check in checks.items():
        best = choices[name].best
        # A lesson shows where the amount due stands, but not whether this invoice has been paid.
        is_open = best and ("taught" not in best.clues or name == "amount_due")
        if best and is_open and (reason := next(check(best), None)):
            yield FieldDoubt(name, reason)
