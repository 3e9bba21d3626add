"""The short drill: real workers, real faults and real bad files, at both sizes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.databases import initdb
from tests.support.machine import program

pytestmark = pytest.mark.skipif(not Path("/proc/self").exists(), reason="Processes are found through /proc.")


def drill(size):
    command = [sys.executable, "-m", "bench.drill", size, "--short"]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)


@pytest.mark.slow
def test_nothing_is_lost_doubled_or_stuck_whatever_breaks():
    program("redis-server")  # Each skips the test if it is missing.
    initdb()
    with ThreadPoolExecutor() as threads:  # Each spends much of its time waiting.
        for result in threads.map(drill, ["small", "large"]):
            assert result.returncode == 0, result.stdout + result.stderr
            assert "passed: 0 lost" in result.stdout
