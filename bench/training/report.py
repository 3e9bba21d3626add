"""Reports the accuracy and calibration of held-out readings."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean

from bench.training.examples import LabelledDocument
from extraction.reading import Kind, Reading

_KEY_FIELDS = ("supplier_name", "invoice_number", "invoice_date", "currency", "total")
_BANDS = (0.0, 0.7, 0.9, 0.97, 0.99, 1.0)

HeldOutReadings = Sequence[tuple[LabelledDocument, Reading]]


def report_lines(results: HeldOutReadings) -> Iterator[str]:
    for source in sorted({example.source for example, _ in results}):
        part = [(example, reading) for example, reading in results if example.source == source]
        payable = [pair for pair in part if pair[0].kind is not Kind.OTHER]
        right = fmean(key_fields_right(example, reading) for example, reading in payable)
        yield f"{source}: {len(part)} documents, field F1 {_f1(part):.3f}, key fields right {right:.3f}"
        yield from _calibration_lines(part)


def key_fields_right(example: LabelledDocument, reading: Reading) -> bool:
    known = (name for name in _KEY_FIELDS if name in example.answers)
    return reading.kind is example.kind and all(example.accepts(name, reading.value(name)) for name in known)


def _f1(results: HeldOutReadings) -> float:
    answers = [
        (
            reading.value(name) is not None,
            not example.accepts(name, None),
            example.accepts(name, reading.value(name)),
        )
        for example, reading in results
        for name in example.answers
    ]
    precision = fmean(right for given, _, right in answers if given)
    recall = fmean(right for _, required, right in answers if required)
    return 2 * precision * recall / (precision + recall)


def _calibration_lines(results: HeldOutReadings) -> Iterator[str]:
    judged = [
        (field.confidence, example.accepts(name, field.value))
        for example, reading in results
        for name, field in reading.fields.items()
        if name in example.answers
    ]
    for low, high in pairwise(_BANDS):
        if band := [(confidence, right) for confidence, right in judged if low <= confidence < high]:
            stated, right = map(fmean, zip(*band, strict=True))
            yield f"  {low:.2f} to {high:.2f}: {len(band):5} values, stated {stated:.3f}, right {right:.3f}"
