"""Measures how often a supplier's next invoices are right after one correction.

Run `python -m bench.learning [SUPPLIERS [FIRST_SEED]]`. It exits with 1 when the target is missed.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice

from tqdm import tqdm

from bench.training.examples import LabelledDocument
from bench.training.generator import generate
from bench.training.obscuring import with_unknown_wording
from bench.training.report import key_fields_right
from extraction.fields.choice import fitted_weights
from extraction.fields.printed import PrintedInvoice
from extraction.hints import Hints
from extraction.learning import learn
from extraction.limits import Limits
from extraction.pages.load import load_pages
from extraction.reader import reread
from extraction.reading import Reading
from reviews.checks.rules.low_confidence import Thresholds, is_confident

FIRST_SEED = 50_000  # Far from those that the weights were fitted on.
NEXT_INVOICES = 4
TARGET = 0.95
UNKNOWN_WORDS = {"as generated": 0.0, "a third of their words unknown": 0.33}


def invoice(seed: int, serial: int, unknown_words: float) -> tuple[LabelledDocument, Reading]:
    sample = generate(seed, serial=serial)
    pages = load_pages(sample.data, limits=Limits()).pages
    example = LabelledDocument("generated", sample.layout, pages, sample.kind, sample.answers)
    example = with_unknown_wording(example, unknown_words, seed)
    return example, PrintedInvoice(example.pages, Hints(), fitted_weights()).read()


def misread_suppliers(
    unknown_words: float, first_seed: int
) -> Iterator[tuple[int, LabelledDocument, Reading]]:
    for seed in count(first_seed):
        example, reading = invoice(seed, 1, unknown_words)
        if not key_fields_right(example, reading):
            yield seed, example, reading


def measure(suppliers: int, unknown_words: float, first_seed: int) -> Counter[str]:
    tally: Counter[str] = Counter()
    for seed, first, reading in tqdm(
        islice(misread_suppliers(unknown_words, first_seed), suppliers), total=suppliers, disable=None
    ):
        confirmed = {name: values[0] for name, values in first.answers.items() if values[0]}
        hints = Hints(lessons=(learn(reading, confirmed | {"kind": first.kind}),))
        for serial in range(2, 2 + NEXT_INVOICES):
            example, untaught = invoice(seed, serial, unknown_words)
            taught = reread(untaught, hints)
            is_right, is_sure = key_fields_right(example, taught), is_confident(taught, Thresholds())
            tally.update(
                {
                    "invoices": 1,
                    "right without the lesson": key_fields_right(example, untaught),
                    "right": is_right,
                    "confident": is_sure,
                    "confident but wrong": is_sure and not is_right,
                    "known by a fingerprint": bool(set(reading.fingerprints) & set(untaught.fingerprints)),
                }
            )
    return tally


def main(suppliers: int = 40, first_seed: int = FIRST_SEED) -> int:
    met = True
    for name, share in UNKNOWN_WORDS.items():
        tally = measure(suppliers, share, first_seed)
        invoices = tally.pop("invoices")
        print(f"{suppliers} misread suppliers, {name}; of their next {invoices} invoices:")
        print(
            *(f"  {figure}: {number} ({number / invoices:.1%})" for figure, number in tally.items()), sep="\n"
        )
        met &= tally["right"] >= TARGET * invoices
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:3])))
