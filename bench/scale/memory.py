"""Whether work on every row streams: the peak memory of the process that does it, at both sizes."""

import os
import re
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from bench.scale.filled import Filled
from tests.support.installation import Installation

MOST_GROWTH = 1.5  # For a hundred times the rows.
ARCHIVE = "backup.tar.gz"


def export(site: Filled) -> int:
    """On a fresh server, whose peak is then that of the export."""
    with site.web() as server, site.client().stream("GET", "/invoices/export/") as response:
        rows = sum(1 for _ in response.raise_for_status().iter_lines()) - 1
        if rows != site.size:
            raise RuntimeError(f"The export has {rows} rows.")
        return int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0])


def verify_audit(site: Filled) -> int:
    return _peak_of(site, "verify_audit")


def backup(site: Filled) -> int:
    (site.folder / ARCHIVE).unlink(missing_ok=True)
    return _peak_of(site, "backup", site.folder / ARCHIVE)


def restore(site: Filled) -> int:
    """Of what `backup` left."""
    with site.empty_twin() as twin:
        return _peak_of(twin, "restore", site.folder / ARCHIVE)


def _peak_of(installation: Installation, *arguments: object) -> int:
    command, options = [*installation.command, *arguments], {"env": installation.environment}
    with subprocess.Popen(command, cwd=installation.folder, stdout=subprocess.PIPE, **options) as process:
        said = process.stdout.read(2000).decode()
        process.stdout.close()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(said)
    return usage.ru_maxrss


def compare(kilobytes_of: Callable[[Filled], int], small: Filled, large: Filled) -> bool:
    few, began = kilobytes_of(small), time.monotonic()
    many = kilobytes_of(large)
    is_met = many <= MOST_GROWTH * few
    print(f"{kilobytes_of.__name__} peaks at {few // 1024} MB and at {many // 1024} MB", end=", ")
    print(f"where it takes {time.monotonic() - began:.0f} s  {'met' if is_met else 'MISSED'}")
    return is_met
