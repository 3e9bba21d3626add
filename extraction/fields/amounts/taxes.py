"""Works out the net and the tax at each rate, where the printed rates agree with the tax."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations
from typing import NamedTuple

from extraction.fields.amounts.analysis import AmountAnalysis, format_cents
from extraction.fields.amounts.figures import MoneyFigure
from extraction.fields.amounts.rate_grids import is_tax_on
from extraction.fields.amounts.roles import Role
from extraction.fields.amounts.rows import percentages
from extraction.fields.amounts.sums import TOLERANCE
from extraction.reading import TaxLine

_MOST_PARTS, _MOST_NETS = 6, 60
_LEAST_TELLING_NET = 5000  # Cents. On less, a mix of rates too often looks like one round rate.


class TaxAtRate(NamedTuple):
    rate: Decimal
    net: int  # Cents, like the tax.
    tax: int

    def to_line(self) -> TaxLine:
        return TaxLine(f"{self.rate.normalize():f}", format_cents(self.net), format_cents(self.tax))


def find_bands(
    analysis: AmountAnalysis, total: int, tax: int | None, subtotal: int | None
) -> list[TaxAtRate]:
    if not tax:
        return [] if tax is None or not total else [TaxAtRate(Decimal(0), total, 0)]
    is_rounded = subtotal and abs(total - tax - subtotal) < 100
    for bands in _possible_bands(
        analysis, subtotal if subtotal and is_rounded else total - tax, tax, subtotal
    ):
        if bands and sum(band.tax for band in bands) == tax:
            return _sum_by_rate(bands)
    return []


def _possible_bands(
    analysis: AmountAnalysis, net: int, tax: int, subtotal: int | None
) -> Iterator[list[TaxAtRate]]:
    """Grids come first. The last grid is the summary, if the items have a tax column too."""
    for grid in reversed(analysis.rate_grids):
        yield _merge_stacked_taxes([TaxAtRate(found.rate, found.net, found.tax.cents) for found in grid], net)
    nets = [net, *filter(None, [subtotal]), *(figure.cents for figure in analysis.beyond_items[-_MOST_NETS:])]
    taxes = [f for f in analysis.figures.with_role(Role.TAX) if f.cents]
    taxes += [figure for found in analysis.sums if found.tax == tax for figure in found.taxes]
    rated = {(f.cents, f.wording.text): f for f in taxes if analysis.rows[f].percentages}
    parts = list(rated.values())[-_MOST_PARTS:]
    for size in range(len(parts), 0, -1):
        for group in combinations(parts, size):
            if sum(figure.cents for figure in group) == tax:
                yield _bands_from_labels(analysis, group, nets)
    for rate in sorted(analysis.rates):
        yield [TaxAtRate(rate, base, tax) for base in (net, subtotal) if base and is_tax_on(tax, base, rate)][
            :1
        ]
    if net >= _LEAST_TELLING_NET and (rate := Decimal(round(200 * tax / net)) / 2):  # No rate is printed.
        yield [TaxAtRate(rate, net, tax)] if abs(net * rate / 100 - tax) <= Decimal("0.5") else []


def _bands_from_labels(
    analysis: AmountAnalysis, taxes: Sequence[MoneyFigure], nets: Sequence[int]
) -> list[TaxAtRate]:
    """Rows such as "VAT 7%". A net that is not printed follows from the lines, or from the other nets."""
    bands, unprinted = [], []
    for tax in taxes:
        row = analysis.rows[tax]
        rate, own = row.percentages[-1], [figure.cents for figure in row.figures]
        of_lines = _items_total_at(analysis, rate)
        bases = (*own, *nets[:2], of_lines, of_lines - tax.cents, *nets[2:])
        if base := next((base for base in bases if is_tax_on(tax.cents, base, rate)), 0):
            bands.append(TaxAtRate(rate, base, tax.cents))
        elif rate:
            unprinted.append(TaxAtRate(rate, round(tax.cents * 100 / rate), tax.cents))
    if unprinted:
        *estimated, last = sorted(unprinted, reverse=True)  # The higher the rate, the better the estimate.
        bands += estimated
        rest = nets[0] - sum(band.net for band in bands)
        if not is_tax_on(last.tax, rest, last.rate):
            return []
        bands.append(last._replace(net=rest))
    return _merge_stacked_taxes(bands, nets[0])


def _items_total_at(analysis: AmountAnalysis, rate: Decimal) -> int:
    rows = (row for row in analysis.rows.all if row.figures[-1].role is Role.ITEM)
    amounts = (
        row.figures[-1]
        for row in rows
        if any(rate in percentages(cell) for cell in (*row.cells, row.cells[-1].after) if cell)
    )
    return abs(sum(-figure.cents if figure.negative else figure.cents for figure in amounts))


def _merge_stacked_taxes(bands: Sequence[TaxAtRate], net: int) -> list[TaxAtRate]:
    """Two taxes on one net, such as a state's and a city's, are one rate: the net counts only once."""
    if sum(band.net for band in bands) <= net + 100 + TOLERANCE:
        return list(bands)
    merged: dict[int, TaxAtRate] = {}
    for band in bands:
        other = merged.get(band.net, TaxAtRate(Decimal(0), band.net, 0))
        merged[band.net] = TaxAtRate(other.rate + band.rate, band.net, other.tax + band.tax)
    return list(merged.values())


def _sum_by_rate(bands: Sequence[TaxAtRate]) -> list[TaxAtRate]:
    nets, taxes = Counter[Decimal](), Counter[Decimal]()
    for band in bands:
        nets[band.rate] += band.net
        taxes[band.rate] += band.tax
    return [TaxAtRate(rate, nets[rate], taxes[rate]) for rate in nets]
