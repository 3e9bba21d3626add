"""A year's bills from invented suppliers, each in its own layout and language."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from random import Random

from bench.training.generator import invent_bill
from bench.training.layouts.bill import TrainingBill
from bench.training.layouts.drawing import draw
from bench.training.styles import random_style
from reviews.demo.documents import SampleDocument
from reviews.demo.samples import Sample
from tests.support.bills import BUYER

SENTENCES = tomllib.loads(Path(__file__).with_name("sentences.toml").read_text(encoding="utf-8"))
# Invoices in a year, and how many suppliers send that many.
RHYTHMS = {"daily": (250, 2), "twice a week": (104, 4), "weekly": (52, 8), "monthly": (12, 10)}
YEAR = 2026
SEASONS = ((date(YEAR, 3, 20), 21), (date(YEAR, 7, 10), 35), (date(YEAR, 12, 1), 31))
DAYS_AN_ADVERT_RUNS = 91
PLANTED_SHARE = 0.03


class TrainingDocument(SampleDocument):
    def render(self) -> Sample:
        return draw(self.bill, self.style)


@dataclass(frozen=True)
class Arrival:
    document: TrainingDocument
    rhythm: str
    position: int  # Among its supplier's, from 1.
    planted: str = ""


def year(seed: int) -> list[Arrival]:
    rhythms = [name for name, (_, suppliers) in RHYTHMS.items() for _ in range(suppliers)]
    arrivals = (each for index, name in enumerate(rhythms) for each in _bills(100 * seed + index, name))
    return sorted(arrivals, key=lambda arrival: arrival.document.bill.issued)


def _bills(supplier: int, rhythm: str) -> Iterator[Arrival]:
    rng, style, (count, _) = Random(supplier), random_style(supplier), RHYTHMS[rhythm]
    # Whether it is paid by transfer is left to the planted sentences.
    usual = replace(
        invent_bill(supplier, serial=1),
        buyer=BUYER,
        prepaid=Decimal(0),
        withheld=Decimal(0),
        direct_debit=False,
    )
    goods = [
        item
        for serial in range(1, 6)
        for item in invent_bill(supplier, serial=serial).items[:4]
        if item.amount > 0
    ]
    adverts, greetings = (
        SENTENCES[part].get(style.language, SENTENCES[part]["en"]) for part in ("adverts", "greetings")
    )
    first_change = rng.randrange(DAYS_AN_ADVERT_RUNS)
    for position in range(1, count + 1):
        day = (position - 1) * 365 // count + rng.randrange(365 // count)
        issued = date(YEAR, 1, 1) + timedelta(days=day)
        seasons = zip(greetings, SEASONS, strict=True)
        notes = [
            adverts[(day + first_change) // DAYS_AN_ADVERT_RUNS % len(adverts)],
            *(greeting for greeting, (start, days) in seasons if 0 <= (issued - start).days < days),
        ]
        planted = (
            rng.choice(list(SENTENCES["planted"])) if position > 2 and rng.random() < PLANTED_SHARE else ""
        )
        notes.insert(rng.randint(0, len(notes)), planted)
        bill = _dated(invent_bill(supplier, serial=position), usual, issued)
        items = tuple(rng.sample(goods, rng.randint(2, 5)))
        bill = replace(bill, items=items, note=" ".join(filter(None, notes)))
        yield Arrival(TrainingDocument(bill, style), rhythm, position, planted)


def _dated(invented: TrainingBill, usual: TrainingBill, issued: date) -> TrainingBill:
    """The supplier's usual bill, with the next one's numbers."""
    return replace(
        usual,
        **{name: getattr(invented, name) for name in ("number", "po_number", "sales_order", "delivery_note")},
        issued=issued,
        due=usual.due and issued + (usual.due - usual.issued),
        delivered=usual.delivered and issued - timedelta(days=2),
    )
