"""Runs one measure, on Linux with two cores or more. docs/developing/benchmarks.md gives the methods."""

import argparse
import os
import sys
from pathlib import Path

from bench.pipeline.ceiling import lock
from bench.pipeline.rates import throughput
from bench.pipeline.serving import latency, memory
from bench.rig.site import SIZES


def main() -> bool:
    measures = {measure.__name__: measure for measure in (throughput, latency, memory, lock)}
    parser = argparse.ArgumentParser(prog="python -m bench.pipeline")
    parser.add_argument("measure", choices=measures)
    parser.add_argument("size", choices=SIZES, nargs="?", default="small")
    parser.add_argument("--pdfs", type=Path, metavar="DIR", help="throughput on these, not on generated ones")
    options = parser.parse_args()
    if options.pdfs and options.measure != "throughput":
        parser.error("--pdfs is for throughput only.")
    print(f"On {SIZES[options.size]}, with a load average of {os.getloadavg()[0]:.1f}")
    return throughput(options.size, options.pdfs) if options.pdfs else measures[options.measure](options.size)


if __name__ == "__main__":
    sys.exit(not main())
