"""The benchmarks are run by hand, so this keeps a rename from breaking one unnoticed."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

IMPORT_ALL = """
import importlib, pathlib, bench.rig
for path in sorted(pathlib.Path("bench").rglob("*.py")):
    print(importlib.import_module(".".join(path.with_suffix("").parts)).__name__)
"""


def test_every_benchmark_can_be_imported():
    root = Path(__file__).parents[2]
    imported = subprocess.check_output([sys.executable, "-c", IMPORT_ALL], cwd=root, text=True)
    assert "bench.scale.filling" in imported.split()
