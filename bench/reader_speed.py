"""Measures the reader against the libraries under it, and its growth from 10 to 100 pages.

Run `python -m bench.reader_speed`. It exits with 1 when a target is missed.
"""

import io
import os
import platform
import resource
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import pdfplumber
import pypdfium2

from bench.training.generator import generate
from bench.training.scanning import scan
from extraction.limits import MEGABYTE
from extraction.reader import read

TEXT_DOCUMENTS = 40
SCANS = 6
TIMING_NOISE = 1.1  # Exactly linear growth would otherwise miss its target every other run.
OCR_SIDE = 1400  # Pixels: the size at which plain RapidOCR is both quick and accurate.

Job = Callable[[bytes], object]


@dataclass(frozen=True)
class Comparison:
    name: str
    ours: float
    base: float
    unit: str
    target: float

    @property
    def is_met(self) -> bool:
        return self.ours <= self.target * self.base

    def __str__(self) -> str:
        figures = f"{self.ours:7.3f} against {self.base:7.3f} {self.unit:<14} {self.ours / self.base:5.2f}x"
        return f"{self.name:<40}{figures}  target {self.target:g}x  {'met' if self.is_met else 'MISSED'}"


def cpu_seconds(job: Job, data: bytes) -> float:
    started = time.process_time()
    job(data)
    return time.process_time() - started


def compare(name: str, bare: Job, documents: Sequence[bytes], target: float) -> Comparison:
    """The two take turns on each document, so that a busy machine slows both alike."""
    for data in documents[:2]:
        read(data)
        bare(data)
    times = [(cpu_seconds(read, data), cpu_seconds(bare, data)) for data in documents]
    ours, base = (sum(column) / len(documents) for column in zip(*times, strict=True))
    return Comparison(name, ours, base, "CPU s a file", target)


def bare_words(data: bytes) -> object:
    with pdfplumber.open(io.BytesIO(data)) as pdf:
        return [page.extract_words(x_tolerance_ratio=0.15, use_text_flow=True) for page in pdf.pages]


def bare_ocr() -> Job:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR  # noqa: PLC0415 - kept out of the processes whose memory is measured.

    engine = RapidOCR(
        params={
            "Global.use_cls": False,
            "Global.log_level": "error",
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        }
    )

    def job(data: bytes) -> object:
        with pypdfium2.PdfDocument(data) as pdf:
            return [engine(page.render(scale=OCR_SIDE / max(page.get_size())).to_pil()) for page in pdf]

    return job


def long_document(sources: Sequence[bytes], pages: int) -> bytes:
    """The first pages of the same ten invoices over and over, so that only the length differs."""
    joined = io.BytesIO()
    with pypdfium2.PdfDocument.new() as pdf:
        for index in range(pages):
            with pypdfium2.PdfDocument(sources[index % 10]) as source:
                pdf.import_pages(source, [0])
        pdf.save(joined)
    return joined.getvalue()


def cost(data: bytes, warm_up: bytes) -> tuple[float, float]:
    """CPU seconds, and this process's peak memory in MB."""
    read(warm_up)
    return min(cpu_seconds(read, data) for _ in range(2)), peak_bytes() / MEGABYTE


def peak_bytes() -> int:
    """On Linux, `ru_maxrss` would include the peak of the process that started this one."""
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with Path("/proc/self/status").open() as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))


def growth(sources: Sequence[bytes]) -> list[Comparison]:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        short, long = (fresh.submit(cost, long_document(sources, n), sources[0]).result() for n in (10, 100))
    return [
        Comparison("Time, 100 pages against 10", long[0], short[0], "CPU s", 10 * TIMING_NOISE),
        Comparison("Memory, 100 pages against 10", long[1], short[1], "MB at peak", 10),
    ]


def main() -> int:
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    samples = [generate(seed) for seed in range(TEXT_DOCUMENTS)]
    texts = [sample.data for sample in samples]
    scans = [scan(sample, seed).data for seed, sample in enumerate(samples[:SCANS])]
    results = [
        compare("Text PDF against pdfplumber's words", bare_words, texts, 1.5),
        compare("Scan against RapidOCR", bare_ocr(), scans, 1.3),
        *growth(texts),
    ]
    print(*results, sep="\n")
    return 0 if all(result.is_met for result in results) else 1


if __name__ == "__main__":
    sys.exit(main())
