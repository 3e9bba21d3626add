"""The net and the tax at each rate, where the page gives rates that agree with its tax."""

from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations
from typing import NamedTuple

from extraction.fields.amounts.analysis import Summary, to_amount
from extraction.fields.amounts.figures import Figure
from extraction.fields.amounts.rate_grids import is_tax_on
from extraction.fields.amounts.roles import Role
from extraction.fields.amounts.rows import percentages
from extraction.fields.amounts.sums import TOLERANCE
from extraction.reading import TaxLine

_MOST_PARTS, _MOST_NETS = 6, 60
_LEAST_TELLING_NET = 5000  # Cents. On less, a mix of rates too often looks like one round rate.


class Band(NamedTuple):
    rate: Decimal
    net: int  # Cents, like the tax.
    tax: int

    def to_line(self) -> TaxLine:
        return TaxLine(f"{self.rate.normalize():f}", to_amount(self.net), to_amount(self.tax))


def find_bands(summary: Summary, total: int, tax: int | None, subtotal: int | None) -> list[Band]:
    if not tax:
        return [] if tax is None or not total else [Band(Decimal(0), total, 0)]
    is_rounded = subtotal and abs(total - tax - subtotal) < 100
    for bands in _readings(summary, subtotal if subtotal and is_rounded else total - tax, tax, subtotal):
        if bands and sum(band.tax for band in bands) == tax:
            return _by_rate(bands)
    return []


def _readings(summary: Summary, net: int, tax: int, subtotal: int | None) -> Iterator[list[Band]]:
    """A grid says most. The last one is the summary, where the items have a column of tax too."""
    for grid in reversed(summary.rate_grids):
        yield _stacked([Band(found.rate, found.net, found.tax.cents) for found in grid], net)
    nets = [net, *filter(None, [subtotal]), *(figure.cents for figure in summary.beyond_items[-_MOST_NETS:])]
    taxes = [f for f in summary.figures.with_role(Role.TAX) if f.cents]
    taxes += [figure for found in summary.sums if found.tax == tax for figure in found.taxes]
    rated = {(f.cents, f.wording.text): f for f in taxes if summary.rows.of(f).percentages}
    parts = list(rated.values())[-_MOST_PARTS:]
    for size in range(len(parts), 0, -1):
        for group in combinations(parts, size):
            if sum(figure.cents for figure in group) == tax:
                yield _of_labelled(summary, group, nets)
    for rate in sorted(summary.rates):
        yield [Band(rate, base, tax) for base in (net, subtotal) if base and is_tax_on(tax, base, rate)][:1]
    if net >= _LEAST_TELLING_NET and (rate := Decimal(round(200 * tax / net)) / 2):  # No rate is printed.
        yield [Band(rate, net, tax)] if abs(net * rate / 100 - tax) <= Decimal("0.5") else []


def _of_labelled(summary: Summary, taxes: Sequence[Figure], nets: Sequence[int]) -> list[Band]:
    """Rows such as "VAT 7%". A net that is not printed follows from the lines, or from the other nets."""
    bands, unprinted = [], []
    for tax in taxes:
        row = summary.rows.of(tax)
        rate, own = row.percentages[-1], [figure.cents for figure in row.figures]
        of_lines = _items_at(summary, rate)
        bases = (*own, *nets[:2], of_lines, of_lines - tax.cents, *nets[2:])
        if base := next((base for base in bases if is_tax_on(tax.cents, base, rate)), 0):
            bands.append(Band(rate, base, tax.cents))
        elif rate:
            unprinted.append(Band(rate, round(tax.cents * 100 / rate), tax.cents))
    if unprinted:
        *estimated, last = sorted(unprinted, reverse=True)  # The higher the rate, the better the estimate.
        bands += estimated
        rest = nets[0] - sum(band.net for band in bands)
        if not is_tax_on(last.tax, rest, last.rate):
            return []
        bands.append(last._replace(net=rest))
    return _stacked(bands, nets[0])


def _items_at(summary: Summary, rate: Decimal) -> int:
    rows = (row for row in summary.rows.all if row.figures[-1].role is Role.ITEM)
    return abs(
        sum(
            -row.figures[-1].cents if row.figures[-1].negative else row.figures[-1].cents
            for row in rows
            if any(rate in percentages(cell) for cell in (*row.cells, row.cells[-1].after) if cell)
        )
    )


def _stacked(bands: Sequence[Band], net: int) -> list[Band]:
    """Two taxes on one net, such as a state's and a city's, are one rate: the net is spent only once."""
    if sum(band.net for band in bands) <= net + 100 + TOLERANCE:
        return list(bands)
    merged: dict[int, Band] = {}
    for band in bands:
        other = merged.get(band.net, Band(Decimal(0), band.net, 0))
        merged[band.net] = Band(other.rate + band.rate, band.net, other.tax + band.tax)
    return list(merged.values())


def _by_rate(bands: Sequence[Band]) -> list[Band]:
    nets, taxes = Counter[Decimal](), Counter[Decimal]()
    for band in bands:
        nets[band.rate] += band.net
        taxes[band.rate] += band.tax
    return [Band(rate, nets[rate], taxes[rate]) for rate in nets]
